package sparklog

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// Where YARN leaves a container's limit to the kernel, the logs show only exit status 137, or a crashed
// Python worker. The agent on the node sees the OOM kill, and adds it to the application's record.

var (
	killedContainer = regexp.MustCompile(`\b(container_\w+) on host: \S+ Exit status: 137\b`)
	killedMaster    = regexp.MustCompile(`AM Container for appattempt_(\d+_\d+)_(\d+) exited with +exitCode: 137\b`)
)

// aWorker stands for a Python worker, whose container the logs do not name.
const aWorker = "python worker"

// killedIn returns what a line says was killed: a container's id, the end of a master's, or aWorker.
func killedIn(line string) string {
	if strings.Contains(line, "Python worker exited unexpectedly") {
		return aWorker
	}
	if !strings.Contains(line, ": 137") {
		return ""
	}
	if m := killedContainer.FindStringSubmatch(line); m != nil {
		return strings.Clone(m[1])
	}
	if m := killedMaster.FindStringSubmatch(line); m != nil {
		return fmt.Sprintf("_%s_%02d_000001", m[1], number(m[2]))
	}
	return ""
}

// isBareKill reports whether the failure is a kill that the application's record could explain.
func (f failure) isBareKill() bool { return f.Signature == Unexplained && f.killed != "" }

// allFailures returns every failure, for the caller to change. The summaries that were merged stay as they are.
func (a *analysis) allFailures() (all []*failure) {
	for i := range a.failures {
		all = append(all, &a.failures[i])
	}
	for _, last := range []**failure{&a.job, &a.fatal} {
		if *last != nil {
			*last = new(**last)
			all = append(all, *last)
		}
	}
	return all
}

// applyOOMKills gives the signature Container to each bare kill that the record lists as an
// OOM kill at the container's own limit. It reports whether any bare kill is left.
func (a *analysis) applyOOMKills(record evictionwire.AppState) (unexplained bool) {
	failures := a.allFailures()
	for _, f := range failures { // Output at level WARN names the application only within container ids.
		if id, ok := wire.FindContainerID(f.killed); ok && a.app == "" {
			a.app = excerpt(id.App)
		}
	}
	if a.app != "" && a.app != record.App {
		record.OOMKills = nil
	}
	// An evicted container died of its eviction, even if it had an OOM kill before.
	kills := slices.DeleteFunc(slices.Clone(record.OOMKills), func(k evictionwire.VictimEvent) bool {
		return slices.ContainsFunc(record.Evictions, func(c evictionwire.VictimEvent) bool { return c.Victim.Container == k.Victim.Container })
	})
	explains := func(f *failure, container string) bool {
		if f.killed != aWorker {
			return strings.HasSuffix(container, f.killed)
		}
		// If the executor lived on, it was one of its children that the kernel took.
		ended := slices.ContainsFunc(failures, func(other *failure) bool { return other.killed == container })
		id, _ := wire.ParseContainerID(container)
		return !ended && !id.First
	}
	for _, f := range failures {
		if !f.isBareKill() {
			continue
		}
		at := slices.IndexFunc(kills, func(k evictionwire.VictimEvent) bool { return explains(f, k.Victim.Container) })
		if at < 0 {
			unexplained = true
			continue
		}
		k := kills[at]
		f.Signature, f.inDriver = Container, f.inDriver || f.killed[0] == '_'
		f.agentEvidence = &Evidence{Source: excerpt("the agent on " + k.Host), Signature: Container, Text: excerpt(k.Victim.Container + ": " + cmp.Or(k.Reason, string(k.Action)))}
	}
	return unexplained
}
