package submit

import (
	"io"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

func TestAPhraseIsFoundHoweverItIsCut(t *testing.T) {
	heard := &transcript{}
	gaveUp := 0
	heard.giveUp = func() { gaveUp++ }
	output := heard.listen("stderr")
	say := func(text string) {
		for i := range len(text) {
			_, _ = output.Write([]byte{text[i]})
		}
	}
	say(string(starving) + "; check your cluster UI\nState of driver driver-20260102030405-0000 is KILLED, exiting spark-submit JVM.\n")
	if heard.driverOutcome() != sparkwire.AppKilled || gaveUp != 0 {
		t.Errorf("%s, and gave up %d times at the first warning", heard.driverOutcome(), gaveUp)
	}
	if say(string(starving) + string(starving)); gaveUp != 1 {
		t.Errorf("gave up %d times", gaveUp)
	}
}

func TestADefectiveReaderDoesNotKillTheJob(t *testing.T) {
	var output io.WriteCloser = &stream{transcript: &transcript{}} // its examiner is nil, and panics
	if n, err := output.Write([]byte("text")); n != 4 || err != nil || output.Close() != nil {
		t.Errorf("%d, %v", n, err)
	}
}
