package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/headroom-scheduler/headroom/internal/cli"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// choosePorts checks the ports that were asked for, and picks the others: the usual one if it is free.
func choosePorts(ctx context.Context, o *options) (err error) {
	// Stacks that are given ports may be starting side by side, and would all find the usual one free.
	if o.temporalPort != 0 && o.dashboardPort == 0 {
		if o.dashboardPort, err = process.FreePort(); err != nil {
			return err
		}
	}
	for _, p := range []struct {
		flag  string
		port  *int
		usual int
	}{
		{"--port", &o.temporalPort, 7233}, {"--ui-port", &o.uiPort, 8233},
		{"--redis-port", &o.redisPort, 6379}, {"--dashboard-port", &o.dashboardPort, 9472},
	} {
		// Each port is kept open until all are chosen, so that no two are the same.
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(cmp.Or(*p.port, p.usual))))
		switch {
		case err == nil:
			defer listener.Close()
			*p.port = cmp.Or(*p.port, p.usual)
		case *p.port != 0:
			return cli.BadInput(fmt.Errorf("%s: %w", p.flag, err))
		default:
			if *p.port, err = process.FreePort(); err != nil {
				return err
			}
		}
	}
	return nil
}

// isolate drops the settings with which this shell may reach a real cluster. They
// would win over the stack's own config, and its worker would join that cluster.
func isolate() error {
	var errs []error
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if strings.HasPrefix(name, "TEMPORAL_") || name == "HEADROOM_REDIS_URL" || name == "HADOOP_CONF_DIR" || name == "YARN_CONF_DIR" {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	return errors.Join(append(errs, os.Setenv("TEMPORAL_CONFIG_FILE", os.DevNull))...)
}

// claimDataDir locks the data directory, or makes a temporary one. release takes the
// run's error and returns it. It removes a temporary directory, unless its logs are needed.
func claimDataDir(given string) (dir string, release func(error) error, err error) {
	if given == "" {
		if dir, err = os.MkdirTemp("", "headroom-dev-"); err != nil {
			return "", nil, err
		}
		return dir, func(err error) error {
			if err != nil && !errors.Is(err, context.Canceled) {
				return fmt.Errorf("%w\nthe logs are in %s", err, dir)
			}
			return os.RemoveAll(dir)
		}, nil
	}

	if dir, err = filepath.Abs(given); err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return "", nil, cli.BadInput(fmt.Errorf("--data: %w", err))
	}
	lock := flock.New(filepath.Join(dir, "temporal-dev.lock"))
	if locked, err := lock.TryLock(); !locked {
		return "", nil, cli.BadInput(fmt.Errorf("--data: %w", cmp.Or(err, fmt.Errorf("another temporal-dev is using %s", dir))))
	}
	return dir, func(err error) error { return errors.Join(err, lock.Close()) }, nil
}
