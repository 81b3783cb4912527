// Package hosted runs one of Headroom's own daemons inside this process, through the
// same command that a user would run.
package hosted

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
)

// Daemon is a running command.
type Daemon struct {
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

// Start runs a command with a config file, and appends its standard error to a log.
func Start(cmd *cobra.Command, configFile, logFile string, args ...string) (*Daemon, error) {
	log, err := os.OpenFile(logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	cmd.SetArgs(append(args, "--config", configFile))
	cmd.SetErr(log)
	cmd.SilenceUsage = true

	// Ctrl-C does not reach it: the stack stops its parts in order.
	ctx, cancel := context.WithCancel(context.Background())
	d := &Daemon{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		if err := errors.Join(cmd.ExecuteContext(ctx), log.Close()); err != nil {
			d.err = fmt.Errorf("%s: %w", cmd.Name(), err)
		}
	}()
	return d, nil
}

// Done is closed when the command has ended.
func (d *Daemon) Done() <-chan struct{} { return d.done }

// Stop ends the command as SIGTERM would, and returns its error. It may be called again.
func (d *Daemon) Stop() error {
	d.cancel()
	<-d.done
	return d.err
}
