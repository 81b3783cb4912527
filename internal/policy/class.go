package policy

import (
	"path"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// Machine is what a class is matched against.
type Machine struct {
	Host     string
	Class    string // set if the node names its own
	Physical wire.Size
}

// Classify returns a machine's class and the rules for it. A machine that names a
// class keeps that name even if the policy has no rules for it.
func Classify(p policywire.Policy, m Machine) (string, policywire.Rules) {
	for _, class := range p.Classes {
		if m.Class == class.Name || m.Class == "" && matches(class, m) {
			return class.Name, WithDefaults(class.Rules)
		}
	}
	return m.Class, WithDefaults(p.Rules)
}

func matches(class policywire.Class, m Machine) bool {
	if class.AtLeast.Exceeds(m.Physical) {
		return false
	}
	if len(class.Hosts) == 0 {
		return class.AtLeast != wire.Size{}
	}
	return MatchesAny(class.Hosts, m.Host)
}

// MatchesAny reports whether a name matches one of some glob patterns.
func MatchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, err := path.Match(pattern, name)
		return err == nil && matched
	})
}
