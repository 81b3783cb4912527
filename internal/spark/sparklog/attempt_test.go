package sparklog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

func TestNoTextOfALogEntersTheRecord(t *testing.T) {
	const secret = "hunter2"
	var a sparkwire.Attempt
	Diagnosis{
		Cause: DriverMemory, App: "application_1_1 " + secret, Name: secret, Advice: secret, Evidence: []Evidence{{Text: secret}},
		Plugin: Plugin{State: secret, Reason: secret, HighestRung: secret},
	}.CopyTo(&a)
	if record := fmt.Sprintf("%+v", a); strings.Contains(record, secret) || !a.Cause.IsMemory() {
		t.Error(record)
	}
}
