package spark

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// PluginClass is Headroom's entry in spark.plugins.
const PluginClass = "headroom.spark.MemoryRetryPlugin"

// Cluster is a [Standalone], a [Kubernetes], or what [YARN] returns.
type Cluster interface {
	// Logs returns the files with the stdout and stderr of an application's processes in the cluster.
	Logs(app string) []string

	configure(c *Command, conf map[string]string) error
}

// Submission describes a spark-submit. Dir is required, and Workload or Program.
//
// The driver gets a heap of 384 MiB. Dynamic allocation, with shuffle tracking, keeps
// up to one executor with a heap of 256 MiB, of which a task can hold about 200, and
// with 4 cores, or 2 on YARN. The UI is off, and the event log is one plain file.
type Submission struct {
	Dir         string  // the job's alone
	Cluster     Cluster // if nil, the job runs in its driver, as local[2]
	ClusterMode bool    // spark-submit still waits for the job
	Workload    Workload
	// Program, if set, runs in place of a Workload: spark-submit's last arguments, as in
	// --class, a name, a jar from [Distribution.Compile], and the application's own.
	Program []string
	Plugin  string // the jar, to run with Headroom's plugin
	// Conf wins over the harness's own settings. An empty value leaves a setting out.
	Conf map[string]string
}

// Command is a spark-submit that is ready to run.
type Command struct {
	Path string   // of spark-submit
	Args []string // its options, then the application and its arguments
	Env  []string // to be added to the environment
	Dir  string

	dist *Distribution
}

// Command prepares a submission's directory, and returns how to run it.
func (d *Distribution) Command(ctx context.Context, s Submission) (*Command, error) {
	c := &Command{Path: d.SparkSubmit(), Env: d.Env(), dist: d}
	if err := c.prepare(ctx, s); err != nil {
		return nil, fmt.Errorf("prepare the Spark job %q: %w", s.Workload.Kind, err)
	}
	return c, nil
}

func (c *Command) prepare(ctx context.Context, s Submission) (err error) {
	if s.Dir == "" || (s.Workload.Kind == "" && s.Program == nil) {
		return errors.New("it needs a directory, and a kind of workload or a program")
	}
	if c.Dir, err = filepath.Abs(s.Dir); err != nil {
		return err
	}
	for _, dir := range []string{eventsDir, waitingDir, "tmp"} {
		if err := os.MkdirAll(filepath.Join(c.Dir, dir), 0o755); err != nil {
			return err
		}
	}
	conf := c.defaults()
	if s.Cluster == nil {
		c.Args = append(c.Args, "--master", "local[2]")
	} else if err := s.Cluster.configure(c, conf); err != nil {
		return err
	}
	if s.ClusterMode {
		c.Args = append(c.Args, "--deploy-mode", "cluster")
	}
	if s.Plugin != "" {
		c.Args = append(c.Args, "--jars", s.Plugin)
		conf["spark.plugins"] = PluginClass
	}
	if s.Workload.Kind == Python {
		// A container's PATH is not ours, and python3 on ours may be a slow wrapper.
		python, err := execute(ctx, "", "python3", "-c", "import sys; print(sys.executable)")
		if err != nil {
			return err
		}
		conf["spark.pyspark.python"] = strings.TrimSpace(string(python))
		conf["spark.executor.pyspark.memory"] = "512m"
	}
	maps.Copy(conf, s.Conf)
	for _, name := range slices.Sorted(maps.Keys(conf)) {
		if conf[name] != "" {
			c.Args = append(c.Args, "--conf", name+"="+conf[name])
		}
	}
	if s.Program == nil {
		s.Program = s.Workload.application(c.dist.jobs, c.Dir)
	}
	c.Args = append(c.Args, s.Program...)
	return nil
}

func (c *Command) defaults() map[string]string {
	return map[string]string{
		"spark.driver.host":                loopback,
		"spark.executorEnv.SPARK_LOCAL_IP": loopback,
		"spark.ui.enabled":                 "false",
		"spark.local.dir":                  filepath.Join(c.Dir, "tmp"),

		"spark.testing.reservedMemory":    "33554432", // Otherwise Spark refuses a heap under 450 MiB.
		"spark.driver.memory":             "384m",
		"spark.driver.memoryOverhead":     "256m",
		"spark.driver.extraJavaOptions":   c.dist.JavaOptions(),
		"spark.executor.memory":           "256m",
		"spark.executor.memoryOverhead":   "256m",
		"spark.executor.extraJavaOptions": c.dist.JavaOptions(),

		"spark.dynamicAllocation.enabled":                 "true",
		"spark.dynamicAllocation.shuffleTracking.enabled": "true",
		"spark.dynamicAllocation.maxExecutors":            "1",
		"spark.dynamicAllocation.schedulerBacklogTimeout": "1s",

		"spark.eventLog.enabled":         "true",
		"spark.eventLog.dir":             "file://" + filepath.Join(c.Dir, eventsDir),
		"spark.eventLog.compress":        "false",
		"spark.eventLog.rolling.enabled": "false",
	}
}

// Megabytes formats a size as Spark's settings take it.
func Megabytes(size wire.MiB) string { return fmt.Sprintf("%dm", int64(size)) }
