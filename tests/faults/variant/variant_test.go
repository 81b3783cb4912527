package variant

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/stack"
)

func TestApply(t *testing.T) {
	root := t.TempDir()
	file := filepath.Join(root, "f.go")
	stack.Check(t, os.WriteFile(file, []byte("a b b"), 0o644))
	if got := stack.Must(Apply(root, []Edit{{"f.go", "a", "c"}, {file, "c b", "d"}}))(t); got[file] != "d b" {
		t.Errorf("got %q", got)
	}
	for _, stale := range []Edit{{"f.go", "absent", ""}, {"f.go", "b", ""}, {"moved.go", "a", ""}} {
		if _, err := Apply(root, []Edit{stale}); err == nil {
			t.Errorf("%+v was applied", stale)
		}
	}
}
