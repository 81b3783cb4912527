package submit

import (
	"regexp"

	"github.com/headroom-scheduler/headroom/internal/spark/sparklog"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// A job can print anything, so only text of these forms goes from its logs into a history.
var (
	appForm   = regexp.MustCompile(`^(application_\d{1,20}_\d{1,10}|app-\d{14}-\d{1,10}|local-\d{1,20}|spark-[0-9a-f]{32})$`)
	stateForm = regexp.MustCompile(`^(installed|declined|faulted)$`)
	rungForm  = regexp.MustCompile(`^(base|double_cpus|whole_executor|\dx)$`)
)

func only(form *regexp.Regexp, text string) string { return form.FindString(text) }

// diagnose enters a diagnosis, without its evidence.
func (r *run) diagnose(a *attempt, d sparklog.Diagnosis) {
	if a.App == "" {
		a.App = only(appForm, d.App)
	}
	a.Cause, a.Signature, a.AtOwnLimit = sparkwire.Cause(d.Cause), string(d.Signature), d.Witnessed
	a.Cost.Driver, a.Cost.Executors = d.DriverMBSeconds, d.ExecutorMBSeconds
	a.Retries = d.Account.Retries
	a.Plugin = sparkwire.PluginReport{
		State: only(stateForm, d.Plugin.State), Escalations: d.Plugin.Escalations, HighestRung: only(rungForm, d.Plugin.HighestRung),
		LargerExecutors: d.Plugin.State == "installed" && d.Plugin.LargerExecutors,
	}
	if a.Plugin.State == "" {
		// The plugin says that it is installed at a level that many sites do not log.
		a.Plugin.LargerExecutors = r.job.HasPlugin() && r.job.Is(sparkwire.KeyEnabled, true) && r.job.Is("spark.dynamicAllocation.enabled", false)
	}
}
