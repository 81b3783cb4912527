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
// Python worker. The agent on the node saw more, and the application's record has its word.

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

// suspect reports whether the application's record could explain a failure.
func (f failure) suspect() bool { return f.Signature == Unexplained && f.killed != "" }

// all returns every failure, to be changed. The stories that the trial was merged from stay as they are.
func (t *trial) all() (all []*failure) {
	for i := range t.failures {
		all = append(all, &t.failures[i])
	}
	for _, last := range []**failure{&t.job, &t.fatal} {
		if *last != nil {
			*last = new(**last)
			all = append(all, *last)
		}
	}
	return all
}

// record returns the application's. Output at level WARN names no application but by its containers.
func (t *trial) record(records map[string]evictionwire.AppState) evictionwire.AppState {
	for _, f := range t.all() {
		if id, ok := wire.FindContainerID(f.killed); ok && t.app == "" {
			t.app = excerpt(id.App)
		}
	}
	if t.app == "" && len(records) == 1 {
		for _, only := range records {
			return only
		}
	}
	return records[t.app]
}

// hear turns each kill that the record puts down to its container's own limit into evidence of
// that. It reports whether any such kill is left unexplained.
func (t *trial) hear(record evictionwire.AppState) (unexplained bool) {
	failures := t.all()
	// An evicted container died of its eviction, whatever befell it before.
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
		if !f.suspect() {
			continue
		}
		at := slices.IndexFunc(kills, func(k evictionwire.VictimEvent) bool { return explains(f, k.Victim.Container) })
		if at < 0 {
			unexplained = true
			continue
		}
		k := kills[at]
		f.Signature, f.inDriver = Container, f.inDriver || f.killed[0] == '_'
		f.witness = &Evidence{Source: excerpt("the agent on " + k.Host), Signature: Container, Text: excerpt(k.Victim.Container + ": " + cmp.Or(k.Reason, string(k.Action)))}
	}
	return unexplained
}
