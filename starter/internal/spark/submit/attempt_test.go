package submit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
)

func TestNoTextOfALogEntersTheRecord(t *testing.T) {
	const secret = "hunter2"
	var a attempt
	new(run).diagnose(&a, sparklog.Diagnosis{
		Cause: sparklog.DriverMemory, App: "application_1_1 " + secret, Name: secret, Advice: secret, Evidence: []sparklog.Evidence{{Text: secret}},
		Plugin: sparklog.Plugin{State: secret, Reason: secret, HighestRung: secret},
	})
	if record := fmt.Sprintf("%+v", a.Attempt); strings.Contains(record, secret) || !a.Cause.IsMemory() {
		t.Error(record)
	}
}
