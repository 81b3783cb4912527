package wire

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"time"
)

// Limits on a policy, which travels in workflow histories.
const (
	maxClasses       = 64
	maxHostsPerClass = 256
	maxRatio         = 10
)

// Flaw is what is wrong with a policy, and where.
type Flaw struct {
	// Key is the dotted path of the setting below a config file's `policy` section.
	Key string
	// Against is the key that it contradicts, if any.
	Against string
	Remedy  string
}

func (f *Flaw) Error() string { return f.Key + ": " + f.Remedy }

func flaw(key, format string, args ...any) *Flaw {
	return &Flaw{Key: key, Remedy: fmt.Sprintf(format, args...)}
}

// under moves a flaw into a section. It passes nil through.
func (f *Flaw) under(section string) *Flaw {
	if f != nil {
		f.Key = section + "." + f.Key
		if f.Against != "" {
			f.Against = section + "." + f.Against
		}
	}
	return f
}

// Flaw returns the policy's first flaw, or nil. A policy from a file, from an
// operator's update and from the control plane all pass through it.
func (p Policy) Flaw() *Flaw {
	if p.Mode != Shadow && p.Mode != Active {
		return flaw("mode", "%q is not a mode; write shadow or active", p.Mode)
	}
	if f := cmp.Or(p.Rules.flaw(), p.Fleet.flaw().under("fleet")); f != nil {
		return f
	}
	if len(p.Classes) > maxClasses {
		return flaw("classes", "there are %d; keep to %d", len(p.Classes), maxClasses)
	}
	seen := map[string]bool{}
	for i, class := range p.Classes {
		f := class.flaw()
		if f == nil && seen[class.Name] {
			f = flaw("name", "%q names an earlier class too; rename one", class.Name)
		}
		if f != nil {
			return f.under(fmt.Sprintf("classes[%d]", i))
		}
		seen[class.Name] = true
	}
	return nil
}

func (l FleetLimits) flaw() *Flaw {
	switch {
	case l == FleetLimits{}:
	case !isShare(l.MaxClosed):
		return flaw("max_closed", shareRemedy)
	case !isShareOrOff(l.MaxEvictionRate):
		return flaw("max_eviction_rate", shareRemedy)
	case !isShareOrOff(l.MaxOOMRate):
		return flaw("max_oom_rate", shareRemedy)
	}
	return nil
}

func (c Class) flaw() *Flaw {
	if err := CheckName(c.Name); err != nil {
		return flaw("name", "%v", err)
	}
	if len(c.Hosts) > maxHostsPerClass {
		return flaw("hosts", "there are %d patterns; keep to %d, or set node.class on the nodes", len(c.Hosts), maxHostsPerClass)
	}
	for _, pattern := range c.Hosts {
		if !isGlob(pattern) {
			return flaw("hosts", `%q is not a glob pattern; write a list like ["dn-big-*", "dn-1?"]`, pattern)
		}
	}
	return c.Rules.flaw()
}

func (r Rules) flaw() *Flaw {
	if f := cmp.Or(
		r.Memory.flaw().under("memory"), r.CPU.flaw().under("cpu"), r.Forecast.flaw().under("forecast"),
		r.Eviction.flaw().under("eviction"), r.Disk.flaw().under("disk"), r.Taints.flaw().under("taints"),
	); f != nil {
		return f
	}
	switch {
	case r.Sizing != "" && r.Sizing != ByThreshold && r.Sizing != ByForecast:
		return flaw("sizing", "%q is not known; write threshold or forecast", r.Sizing)
	case r.MinInterval.Std() < time.Second:
		return flaw("min_interval", "%v would flood the ResourceManager; use 1s or more", r.MinInterval)
	case !isShare(r.FillThreshold):
		return flaw("fill_threshold", shareRemedy)
	case r.Warmup < 0:
		return flaw("warmup", "%v is negative; use 0s or more", r.Warmup)
	}
	return nil
}

const shareRemedy = "use a share above 0%% and at most 100%%"

func isShare(x float64) bool      { return x > 0 && x <= 1 }
func isShareOrOff(x float64) bool { return x == 0 || isShare(x) }

// isGlob and isTag also catch a list that was written as one string.
func isGlob(pattern string) bool {
	_, err := path.Match(pattern, "")
	return err == nil && !strings.ContainsAny(pattern, ", {")
}

func isTag(tag string) bool { return tag != "" && !strings.Contains(tag, ",") }

func (f ForecastRules) flaw() *Flaw {
	if f == (ForecastRules{}) {
		return nil
	}
	return Thresholds{Overcommit: f.Overcommit, Dropoff: f.Dropoff, ChangeRatio: f.ChangeRatio, MaxRatio: 1}.flaw()
}

func (t Thresholds) flaw() *Flaw {
	switch {
	case !isShare(t.Overcommit):
		return flaw("overcommit_threshold", shareRemedy)
	case !isShare(t.Dropoff):
		return flaw("dropoff_threshold", shareRemedy)
	case t.Overcommit >= t.Dropoff:
		f := flaw("overcommit_threshold", "overcommit_threshold (%.4g%%) is not below dropoff_threshold (%.4g%%); lower the first or raise the second",
			100*t.Overcommit, 100*t.Dropoff)
		f.Against = "dropoff_threshold"
		return f
	case !(t.ChangeRatio > 0 && t.ChangeRatio <= maxRatio):
		return flaw("change_ratio", "%v is out of range; use a number above 0 and at most %d", t.ChangeRatio, maxRatio)
	case !(t.MaxRatio > 0 && t.MaxRatio <= maxRatio):
		return flaw("max_ratio", "%v is out of range; use a multiple of the physical size, above 0 and at most %d", t.MaxRatio, maxRatio)
	case t.MinChange < 0 || t.MinChangeShare != 0 && !isShare(t.MinChangeShare):
		return flaw("min_change", "use an amount of 0 or more, or a share of at most 100%%")
	}
	return nil
}
