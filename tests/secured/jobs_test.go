package secured

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/policy"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// job is an application whose containers hold what the test tells them to.
type job struct {
	*hadoop.Application
	dial string
	// containers are the oldest first.
	containers []string
}

func (s fixture) submit(containers int, tags ...string) job {
	s.TB.Helper()
	dial := filepath.Join(stack.Must(os.MkdirTemp(s.Dir, "dial"))(s.TB), "mib")
	return job{dial: dial, containers: make([]string, containers),
		Application: s.SubmitJob(hadoop.Job{Containers: containers, Request: request, Tags: tags}, "-memory", "20", "-control", dial)}
}

// launched waits until all of a job's containers run.
func (s fixture) launched(j job) job {
	s.TB.Helper()
	var launches []hadoop.Launch
	s.Eventually("the job is launched", func() bool {
		launches = stack.Must(j.Launches())(s.TB)
		return len(launches) == len(j.containers)
	})
	for i, launch := range launches {
		j.containers[i] = launch.Container
	}
	slices.Sort(j.containers)
	return j
}

// press has a container take what brings the node over the eviction threshold, and leaves it well under ExtremeKill's.
func (s fixture) press(j job, container string) {
	s.TB.Helper()
	var now policy.Snapshot
	s.Eventually("every container is ranked and measured", func() bool {
		now = stack.Decode[policy.Snapshot](s.TB, s.Headroom("snapshot"))
		return len(now.Containers) > 0 && !slices.ContainsFunc(now.Containers, func(c policy.Container) bool { return c.Unranked || c.Usage.Memory == nil })
	})
	mib := physical.Memory*68/100 - *now.NodeUsage.Memory
	stack.Check(s.TB, os.WriteFile(j.dial+"."+container, fmt.Append(nil, int64(mib)), 0o644))
}

// ended returns the containers that have ended, of those that ran.
func (s fixture) ended(jobs ...job) (ids []string) {
	s.TB.Helper()
	for _, j := range jobs {
		if status := stack.Must(j.Status(s.TB.Context()))(s.TB); status.State == "KILLED" {
			s.TB.Fatalf("%s is %+v", j.ID, status)
		}
		for _, exit := range stack.Must(j.Exits())(s.TB) {
			if slices.Contains(j.containers, exit.Container) {
				ids = append(ids, exit.Container)
			}
		}
	}
	slices.Sort(ids)
	return ids
}

// expectVictims waits for the eviction to end. Then these have been evicted, once each, and nothing else has ended.
func (s fixture) expectVictims(jobs []job, want ...string) {
	s.TB.Helper()
	slices.Sort(want)
	s.Eventually("the victims have ended, and the eviction is over", func() bool {
		_, err := s.YARN.Active(s.TB.Context())
		return err == nil && len(s.ended(jobs...)) >= len(want) && stack.Must(s.Control.Status(s.TB.Context(), stack.Node))(s.TB).Evicting == ""
	})
	var evicted []string
	for _, r := range s.audited(audit.Agent, eventwire.ActionEvict, eventwire.Done) {
		evicted = append(evicted, r.Victim.ID())
	}
	slices.Sort(evicted)
	if ended, kills := s.ended(jobs...), stack.Must(s.Cgroup.OOMKills())(s.TB); !slices.Equal(evicted, want) || !slices.Equal(ended, want) || kills > 0 {
		s.TB.Fatalf("want %v; evicted %v, and %v have ended; the kernel killed %d", want, evicted, ended, kills)
	}
}
