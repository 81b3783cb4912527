package demo

import (
	"context"
	"fmt"
	"strconv"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// jobSize is a backlog for about half an hour.
const jobSize = 500

// stream keeps one job's containers waiting for the node at all times.
type stream struct {
	cluster *hadoop.Cluster
	hog     string
	seed    uint64
	jobs    []*hadoop.Application
}

// feed submits a job if none is running.
func (s *stream) feed(ctx context.Context) error {
	if n := len(s.jobs); n > 0 {
		status, err := s.jobs[n-1].Status(ctx)
		if err != nil || !status.Ended() {
			return err
		}
		if status.Outcome != "SUCCEEDED" {
			return fmt.Errorf("%s ended as %s: %s", s.jobs[n-1].ID, status.Outcome, status.Diagnostics)
		}
	}
	seed := strconv.FormatUint(s.seed+uint64(len(s.jobs)), 10)
	job, err := s.cluster.Submit(ctx, hadoop.Job{
		Name: "demo", Containers: jobSize, Request: request,
		Command: []string{s.hog, "-memory", "100-280", "-lifetime", "20s-45s", "-seed", seed},
	})
	if err == nil {
		s.jobs = append(s.jobs, job)
	}
	return err
}

// countExits counts the containers that ran to their end, and those that were preempted or signalled.
func (s *stream) countExits() (finished, evicted int, err error) {
	const killed, terminated = 137, 143
	for _, job := range s.jobs {
		exits, err := job.Exits()
		if err != nil {
			return 0, 0, err
		}
		for _, exit := range exits {
			switch exit.Status {
			case 0:
				finished++
			case hadoop.ExitPreempted, killed, terminated:
				evicted++
			}
		}
	}
	return finished, evicted, nil
}
