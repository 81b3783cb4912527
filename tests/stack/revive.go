package stack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/redisserver"
)

// Use has the daemon's later starts run another build of its program.
func (d *Daemon) Use(path string) { d.spec.Path = path }

// Address is where an agent or a worker listens.
func (d *Daemon) Address() string { return fmt.Sprintf("127.0.0.1:%d", d.port) }

// TryStart is Start for any goroutine. It returns an error in place of failing the test, also if the daemon exits before it is up.
func (d *Daemon) TryStart(ctx context.Context) error {
	spec := d.spec
	spec.Env = append(d.stack.Env(), d.Env...)
	started, err := process.Start(spec)
	if err != nil {
		return err
	}
	d.Process = started
	for !d.up() {
		select {
		case <-d.Done():
			return d.Explain(errors.New("ended before it was up"))
		case <-ctx.Done():
			return d.Explain(ctx.Err())
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// TryStartRedis is StartRedis for any goroutine. It returns an error in place of failing the test.
func (s *Stack) TryStartRedis(ctx context.Context) error {
	started, err := redisserver.Start(ctx, s.Dir, s.ports.redis)
	if err == nil {
		s.Redis = started
	}
	return err
}
