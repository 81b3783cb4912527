package sparklog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// A trial weighs all that is known of one application.
type trial struct {
	story
	status *int // the driver's exit status
}

func diagnose(stories []*story, status *int, records map[string]evictionwire.AppState) Diagnosis {
	t := trial{merge(stories), status}
	unexplained := t.hear(t.record(records))
	if t.outlivedItsError() {
		t.fatal = nil
	}
	d := Diagnosis{
		Cause: None, Signature: NoSignature, Evidence: []Evidence{}, Unexplained: unexplained,
		App: t.app, Name: t.name, Outcome: t.outcome(), Plugin: t.plugin, Notes: t.notes, Account: account(stories, t.story),
	}
	for _, s := range attempts(stories) {
		d.ExecutorMBSeconds += s.usage.executors(anyProfile).MBSeconds
		d.DriverMBSeconds += s.usage.ofDriver().MBSeconds
	}

	var culprit failure
	if ending, found := t.ending(d.Outcome); found {
		culprit = t.explain(ending)
		culprit.inDriver = culprit.inDriver || t.local
		d.Cause, d.Signature = culprit.cause(), t.cite(culprit).Signature
		d.Evidence = slices.CompactFunc([]Evidence{t.cite(culprit), t.cite(ending)}, func(a, b Evidence) bool { return a.Text == b.Text })
		if d.Witnessed = culprit.witness != nil; d.Witnessed {
			d.Evidence = slices.Insert(d.Evidence, 0, *culprit.witness)
		}
	}
	d.Evidence = t.background(d.Evidence)
	d.Advice, d.Setting = t.advise(d, culprit)
	return d
}

// outlivedItsError reports whether the last words are a traceback that the script only logged.
// One that it logged before it gave up, or one of its own lack of memory, is taken for its end.
func (t trial) outlivedItsError() bool {
	gaveUp := t.report == Failed || t.status != nil && *t.status != 0 && *t.status <= 128
	return t.fatal != nil && t.fatal.logged && !gaveUp && !t.fatal.starvesDriver()
}

func (t trial) outcome() Outcome {
	switch {
	case t.report == Succeeded:
		return Succeeded
	case t.report == Failed, t.status != nil && *t.status != 0:
		return Failed
	case t.status != nil:
		return Succeeded
	case t.fatal != nil:
		return Failed
	case !t.ended:
		return Unknown
	}
	if _, starved := t.worst(failure.starvesDriver); starved || t.job != nil {
		return Failed
	}
	return Succeeded
}

// ending returns the failure that ended the application or, if it has not ended, the worst that it has yet to get over.
func (t trial) ending(outcome Outcome) (failure, bool) {
	killed := t.status != nil && *t.status > 128
	switch {
	case outcome == Succeeded:
		return failure{}, false
	case t.fatal != nil && (t.fatal.Signature != NoSignature || t.fatal.task != noTask && t.fatal.supersedes(t.job)):
		return *t.fatal, true
	case t.job != nil && !t.job.echo: // whatever the driver threw next, it ran no job again
		return *t.job, true
	case killed:
		return t.exit(), true
	case t.job != nil:
		return *t.job, true
	case t.fatal != nil:
		return *t.fatal, true
	case t.status != nil && *t.status != 0:
		return t.exit(), true
	case t.report == Failed:
		return failure{Evidence: t.reportEvidence, task: noTask, echo: true}, true
	}
	return t.worst(func(f failure) bool { return f.fate == open })
}

func (t trial) exit() failure {
	text := fmt.Sprintf("the driver exited with code %d", *t.status)
	return failure{Evidence: Evidence{Source: "exit status", Signature: Classify(text), Text: text}, task: noTask, inDriver: true}
}

// explain looks behind an ending that does not speak for itself.
func (t trial) explain(ending failure) failure {
	vague := ending.Signature == JVM || ending.Signature == Unexplained
	if !vague && !ending.echo && ending.Signature != NoSignature {
		return ending
	}
	// A driver out of memory loses its executors, its context and its Python, each with an error of its own.
	if f, found := t.worst(failure.starvesDriver); found && (ending.inDriver || ending.Signature != JVM) {
		return f
	}
	// A signal to the driver is not its executors' doing, nor is an ordinary exception.
	if ending.inDriver && (!t.local || ending.Signature != JVM) || !vague && !ending.echo {
		return ending
	}
	f, found := t.worst(func(f failure) bool {
		switch {
		case ending.task.stage >= 0: // a task's executor was lost: only what befell its stage tells why
			return f.fate == open && (f.task.stage == ending.task.stage || f.task.stage == anyStage)
		case ending.echo:
			return f.fate == open
		}
		return f.fate != past // a fetch failed: any executor that this job lost may have held the data
	})
	if found && severity(f) > severity(ending) {
		return f
	}
	if t.name == "" && containsAny(ending.Text, tooManyLost...) { // a launcher's output, which tells no more
		ending.Signature = Unexplained
	}
	return ending
}

// worst returns the most telling of some failures, and of those the last.
func (t trial) worst(among func(failure) bool) (worst failure, found bool) {
	for _, f := range t.failures {
		if among(f) && (!found || severity(f) >= severity(worst)) {
			worst, found = f, true
		}
	}
	return worst, found
}

func (t trial) cite(f failure) Evidence {
	if f.Signature.IsMemory() && (f.inDriver || t.local) {
		f.Signature = Driver
	}
	return f.Evidence
}

// background adds the last failure of each signature that the evidence lacks.
func (t trial) background(evidence []Evidence) []Evidence {
	failures := slices.Clone(t.failures)
	slices.Reverse(failures)
	slices.SortStableFunc(failures, func(a, b failure) int { return cmp.Compare(severity(b), severity(a)) })
	for _, f := range failures {
		// Spark calls an executor's OOM unrelated to a task that it had yet to start.
		if f.Signature == Eviction && (failures[0].Signature.IsMemory() || failures[0].Signature == Unfixable) {
			continue
		}
		e := t.cite(f)
		if e.Signature != NoSignature && !slices.ContainsFunc(evidence, func(o Evidence) bool { return o.Signature == e.Signature }) {
			evidence = append(evidence, e)
		}
	}
	return evidence
}
