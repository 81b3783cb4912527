package sparklog

import "strings"

// A podEnd follows the last statuses of the containers in a driver's pod. A sidecar may
// complete beside a driver that failed, or be killed once the driver has completed.
type podEnd struct {
	inDriver bool   // the lines are those of the driver's container
	driver   string // its reason, unless a template has given it another name
	others   string // "Completed" if they all did
}

const completed = "Completed"

func (p *podEnd) read(line string) {
	if name, found := strings.CutPrefix(line, "container name: "); found {
		p.inDriver = name == "spark-kubernetes-driver"
	}
	switch reason, found := strings.CutPrefix(line, "termination reason: "); {
	case found && p.inDriver:
		p.driver = reason
	case found && (p.others == "" || p.others == completed):
		p.others = reason
	}
}

func (p podEnd) succeeded() bool {
	return p.driver == completed || p.driver == "" && p.others == completed
}
