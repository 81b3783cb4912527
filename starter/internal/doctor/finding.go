package doctor

import (
	"fmt"
	"strings"
)

type status string

const (
	ok   status = "ok"
	warn status = "warn" // Headroom works, but less well
	fail status = "fail"
)

// finding is the result of a check. Unless that is ok, it has a remedy.
type finding struct {
	Check  check  `json:"check"`
	Status status `json:"status"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// check names what is examined. Scripts depend on these names.
type check string

const (
	configCheck          check = "config"
	stateDirCheck        check = "state_dir"
	cgroupsCheck         check = "cgroups"
	privilegesCheck      check = "privileges"
	nodeManagerCheck     check = "nodemanager"
	containersCheck      check = "containers"
	resizableCheck       check = "resizable"
	resourceManagerCheck check = "resourcemanager"
	calculatorCheck      check = "calculator"
	rightsCheck          check = "rights"
	queuesCheck          check = "queues"
	clockCheck           check = "clock"
	temporalCheck        check = "temporal"
	workersCheck         check = "workers"
	redisCheck           check = "redis"
	sparkCheck           check = "spark"
	pluginCheck          check = "plugin"
)

func (c check) ok(format string, args ...any) finding {
	return finding{c, ok, fmt.Sprintf(format, args...), ""}
}

func (c check) warn(detail, remedy string) finding { return finding{c, warn, detail, remedy} }

func (c check) fail(detail, remedy string) finding { return finding{c, fail, detail, remedy} }

// explained is a finding from a text of the form "cause; remedy".
func (c check) explained(s status, text string) finding {
	detail, remedy, _ := strings.Cut(text, "; ")
	return finding{c, s, detail, remedy}
}
