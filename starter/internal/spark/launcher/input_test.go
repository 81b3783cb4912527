package launcher

import (
	"fmt"
	"os"
	"testing"
)

func TestOnlyAPipeOtherThanTheStandardStreamsRulesOutARerun(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	defer writer.Close()
	pipe := fmt.Sprint("/dev/fd/", reader.Fd())
	if got, found := namedPipe([]string{"app.jar", "--in=file://input_test.go,file://" + pipe}); !found || got != pipe {
		t.Errorf("got %q, want %q", got, pipe)
	}
	if got, found := namedPipe([]string{"input_test.go", "--out=/dev/stdout", "/dev/fd/2", "/dev/stdin"}); found {
		t.Errorf("%s is taken for a pipe", got)
	}
}
