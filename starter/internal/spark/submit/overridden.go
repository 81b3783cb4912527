package submit

import (
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// What a job sets in its code overrides the command line, and shows only in how the job ran.

// idPrefixes has the first word of each scheduler's application ids.
var idPrefixes = map[sparkwire.Scheduler]string{
	sparkwire.OnYARN: "application_", sparkwire.OnStandalone: "app-", sparkwire.OnKubernetes: "spark-", sparkwire.OnLocal: "local-",
}

// ranElsewhere reports whether an application was not the assumed scheduler's.
// A quiet driver logs no id, but its failed tasks name their executors, of which a local master has none.
func ranElsewhere(assumed sparkwire.Scheduler, app string, hadExecutors bool) bool {
	return app != "" && !strings.HasPrefix(app, idPrefixes[assumed]) || assumed == sparkwire.OnLocal && hadExecutors
}

// failedToGrow reports whether a rerun's executors ran out of the same heap as before.
// Memory beside the heap may have grown all the same, so its lack does not count.
func failedToGrow(previous, a attempt) bool {
	inHeap := slices.Contains([]sparklog.Signature{sparklog.Heap, sparklog.JVM, sparklog.Execution}, sparklog.Signature(a.Signature))
	isNew := func(size string) bool { return !slices.Contains(previous.output.executorSizes, size) }
	return inHeap && a.Cause == sparkwire.ExecutorMemory && a.Scale.Executor > previous.Scale.Executor &&
		len(a.output.executorSizes) > 0 && !slices.ContainsFunc(a.output.executorSizes, isNew)
}
