// Package smoke shows each half of the product at work once, without root: an overcommit
// of a real YARN node, and a memory retry on real Spark. `make test` runs it.
package smoke

import (
	"os"
	"testing"

	"github.com/headroom-scheduler/headroom/tests/stack"
)

func TestMain(m *testing.M) {
	stack.Isolate()
	os.Exit(m.Run())
}
