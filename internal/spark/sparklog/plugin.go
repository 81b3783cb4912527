package sparklog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var rungs = []string{"base", "double_cpus", "whole_executor", "2x", "3x", "4x"}

func higherRung(a, b string) string {
	if slices.Index(rungs, b) > slices.Index(rungs, a) {
		return strings.Clone(b)
	}
	return a
}

// merge joins what two logs say of one run, such as the event log and the driver's output.
func (p Plugin) merge(o Plugin) Plugin {
	if p.State == "" || o.State == "faulted" {
		p.State, p.Reason = o.State, o.Reason
	}
	p.LargerExecutors = p.LargerExecutors || o.LargerExecutors
	p.Escalations = max(p.Escalations, o.Escalations)
	p.HighestRung = higherRung(p.HighestRung, o.HighestRung)
	p.Standstill = cmp.Or(p.Standstill, o.Standstill)
	return p
}

// A step is the plugin's answer to a task's failure. On YARN, where a heap OOM exits
// with 143, it holds the only positive evidence on the driver's side.
type step struct {
	task                              task
	climbs                            bool
	rung, signature, reason, evidence string
	profile                           int64
}

func (r *reader) step(s step) {
	p := &r.summary.plugin
	p.State = cmp.Or(p.State, "installed")
	r.summary.climb(s)
	p.HighestRung = higherRung(p.HighestRung, s.rung)
	if s.climbs {
		p.Escalations++
	} else {
		p.Standstill = excerpt(s.reason)
	}
	if signature := Signature(excerpt(s.signature)); signature.known() {
		r.summary.fail(failure{Evidence: r.evidence(signature, s.evidence), task: s.task})
	}
}

func (r *reader) pluginEvent(kind, event string) {
	field := func(name string) gjson.Result { return gjson.Get(event, name) }
	if version := field("version").Int(); version > 1 {
		r.summary.note("%s holds plugin events of version %d, which take a newer headroom", r.source, version)
		return
	}
	switch p := &r.summary.plugin; kind {
	case "PluginStatus":
		p.State, p.Reason = excerpt(field("state").Str), excerpt(field("reason").Str)
		p.LargerExecutors = p.LargerExecutors || field("largerExecutors").Bool()
	case "Escalation", "Standstill":
		r.step(step{
			task: task{int(field("stageId").Int()), int(field("partition").Int())}, climbs: kind == "Escalation",
			rung: field("rung").Str, signature: field("signature").Str, reason: field("reason").Str, evidence: field("evidence").Str,
			profile: field("profileId").Int(),
		})
	}
}

var (
	statusLine = regexp.MustCompile(`^Headroom: (installed|declined|faulted)[,:] (.*)`)
	stepLine   = regexp.MustCompile(`^Headroom: stage (\d+) partition (\d+) (climbs to|stays at) (\w+) after (\w+)(?: \((.*?)\))?: ?(.*)`)
)

func (r *reader) pluginLine(_, message string) {
	if m := stepLine.FindStringSubmatch(message); m != nil {
		r.summary.isSpark = true
		r.step(step{task: task{number(m[1]), number(m[2])}, climbs: m[3] == "climbs to", rung: m[4], signature: m[5], reason: m[6], evidence: m[7]})
	} else if m := statusLine.FindStringSubmatch(message); m != nil {
		r.summary.isSpark = true
		p := &r.summary.plugin
		if p.State = excerpt(m[1]); p.State == "installed" {
			p.LargerExecutors = strings.Contains(m[2], " 2x")
		} else {
			p.Reason = excerpt(m[2])
		}
	}
}
