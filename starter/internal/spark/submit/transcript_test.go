package submit

import (
	"fmt"
	"sync"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

func TestAPhraseIsFoundHoweverItIsCut(t *testing.T) {
	seen := &transcript{}
	gaveUp := 0
	seen.giveUp = func() { gaveUp++ }
	output := seen.listen("stderr")
	say := func(text string) {
		for i := range len(text) {
			_, _ = output.Write([]byte{text[i]}) // It never fails.
		}
	}
	say(string(noExecutors) + "; check your cluster UI\nState of driver driver-20260102030405-0000 is KILLED, exiting spark-submit JVM.\n")
	if seen.driverOutcome != sparkwire.AppKilled || gaveUp != 0 {
		t.Errorf("%s, and gave up %d times at the first warning", seen.driverOutcome, gaveUp)
	}
	if say(string(noExecutors) + string(noExecutors)); gaveUp != 1 {
		t.Errorf("gave up %d times", gaveUp)
	}
}

func TestADefectiveReaderDoesNotKillTheJob(t *testing.T) {
	output := &stream{transcript: &transcript{}} // Its examiner is nil, and panics.
	if n, err := output.Write([]byte("text")); n != 4 || err != nil || output.Close() != nil {
		t.Errorf("%d, %v", n, err)
	}
	if output.transcript.readErr == nil {
		t.Error("the panic is not kept, so a diagnosis from half of the output would be trusted")
	}
}

func TestBothStreamsMayBeWrittenAtOnce(t *testing.T) {
	seen := &transcript{}
	var writing sync.WaitGroup
	for name, line := range map[string]string{"stdout": "# java.lang.OutOfMemoryError: Java heap space", "stderr": "State of driver d is FAILED, exiting"} {
		output := seen.listen(name)
		writing.Go(func() {
			defer output.Close()
			for range 100 {
				fmt.Fprintln(output, line)
			}
		})
	}
	writing.Wait()
	if d := seen.Diagnosis(); d.Signature != "driver" || seen.driverOutcome != sparkwire.AppFailed {
		t.Errorf("%s, with %+v", seen.driverOutcome, d)
	}
}
