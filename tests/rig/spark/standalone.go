package spark

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// StandaloneOptions describes a standalone cluster. Only Dir is required.
type StandaloneOptions struct {
	// Dir gets a subdirectory "standalone", which keeps the logs afterwards.
	Dir string
	// Cores and Memory are what the worker offers: 32 and 8 GiB by default. Only heaps count against Memory.
	Cores  int
	Memory wire.MiB
	// ShuffleService starts an external shuffle service, for jobs that set spark.shuffle.service.enabled.
	ShuffleService bool
}

// Standalone is a running master with one worker. Jobs may share it.
type Standalone struct {
	URL string // spark://127.0.0.1:PORT

	dist        *Distribution
	dir         string
	shufflePort int
	daemons     []*process.Process
}

// StartStandalone starts a cluster, and returns once its worker has registered. The
// context bounds only the start; the cluster runs until Close.
func (d *Distribution) StartStandalone(ctx context.Context, o StandaloneOptions) (*Standalone, error) {
	s := &Standalone{dist: d}
	if err := s.start(ctx, o); err != nil {
		s.Close()
		return nil, fmt.Errorf("start a standalone Spark %s: %w", d.Version, err)
	}
	return s, nil
}

func (s *Standalone) start(ctx context.Context, o StandaloneOptions) (err error) {
	if o.Dir == "" {
		return errors.New("no directory is given")
	}
	if s.dir, err = filepath.Abs(filepath.Join(o.Dir, "standalone")); err != nil {
		return err
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	ports, err := process.FreePorts(2)
	if err != nil {
		return err
	}
	s.URL = fmt.Sprintf("spark://%s:%d", loopback, ports[0])

	// One after the other: a worker that finds no master waits 5 to 15 s before it tries again.
	err = s.launch(ctx, "master", "I have been elected leader", "org.apache.spark.deploy.master.Master",
		"--host", loopback, "--port", strconv.Itoa(ports[0]), "--webui-port", "0")
	if err != nil {
		return err
	}
	err = s.launch(ctx, "worker", "Successfully registered with master", "org.apache.spark.deploy.worker.Worker",
		"--host", loopback, "--webui-port", "0", "--work-dir", filepath.Join(s.dir, "work"),
		"--cores", strconv.Itoa(cmp.Or(o.Cores, 32)), "--memory", Megabytes(cmp.Or(o.Memory, 8*wire.GiB)), s.URL)
	if err != nil || !o.ShuffleService {
		return err
	}
	s.shufflePort = ports[1]
	return s.launch(ctx, "shuffle-service", "serving shuffle files", "org.apache.spark.deploy.SparkSubmit", "--driver-memory", "256m",
		"--class", "LoopbackShuffleService", filepath.Join(s.dist.jobs, jobsJar), strconv.Itoa(s.shufflePort))
}

// launch starts a daemon, and waits until its log says ready.
func (s *Standalone) launch(ctx context.Context, name, ready string, args ...string) error {
	log := filepath.Join(s.dir, name+".log")
	daemon, err := process.Start(process.Spec{
		Name: "Spark's " + name, Path: s.dist.SparkClass(), Args: args, Dir: s.dir, LogFile: log,
		Env: append(s.dist.Env(), "SPARK_LOCAL_DIRS="+filepath.Join(s.dir, "local"),
			"SPARK_MASTER_OPTS=-Dspark.master.rest.enabled=false"), // Spark 4 would take a fixed port.
	})
	if err != nil {
		return err
	}
	s.daemons = append(s.daemons, daemon)
	return await(ctx, daemon, "it is ready", func() bool {
		text, _ := os.ReadFile(log) // Start made it.
		return bytes.Contains(text, []byte(ready))
	})
}

// await waits for a condition, for as long as a process runs.
func await(ctx context.Context, p *process.Process, what string, holds func() bool) error {
	for !holds() {
		select {
		case <-ctx.Done():
			return p.Explain(fmt.Errorf("gave up waiting until %s: %w", what, ctx.Err()))
		case <-p.Done():
			if holds() {
				return nil
			}
			return p.Explain(fmt.Errorf("ended while waiting until %s", what))
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// Close kills the daemons, and the executors and drivers, which are in the worker's
// process group. It may be called again.
func (s *Standalone) Close() {
	for _, daemon := range slices.Backward(s.daemons) {
		daemon.Kill()
	}
}

// Logs returns the output files of an application's executors.
func (s *Standalone) Logs(app string) []string {
	return glob(filepath.Join(s.dir, "work", app), "*/std*")
}

// DriverLogs returns the output files of every driver that ran in cluster mode, oldest first.
func (s *Standalone) DriverLogs() []string {
	return glob(filepath.Join(s.dir, "work"), "driver-*/std*")
}

func (s *Standalone) configure(c *Command, conf map[string]string) error {
	c.Args = append(c.Args, "--master", s.URL)
	conf["spark.executor.cores"] = "4"
	conf["spark.standalone.submit.waitAppCompletion"] = "true"
	conf["spark.driver.extraJavaOptions"] += " " + addOpens // Spark 3.5's worker starts a driver without them.
	if s.shufflePort != 0 {
		conf["spark.shuffle.service.port"] = strconv.Itoa(s.shufflePort)
	}
	return nil
}
