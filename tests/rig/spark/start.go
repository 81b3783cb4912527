package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const numbers = 10_000

// Answer is what the job computes, if no task is lost or counted twice.
const Answer int64 = numbers * (numbers + 1) * (2*numbers + 1) / 6

// What the job asks YARN for. The driver runs outside the cluster.
var (
	MasterRequest   = wire.Size{Memory: 256, VCores: 1}
	ExecutorRequest = wire.Size{Memory: 384, VCores: 1}
)

// Options describes a job. Only Dir is required.
type Options struct {
	Dir       string // empty, and the job's alone
	Executors int    // 1 by default
	// Conf wins over the harness's own settings, as in "spark.yarn.priority": "5".
	Conf map[string]string
	// Progress, if set, gets a line for each slow step.
	Progress io.Writer
}

// Start starts SumOfSquares on Spark 3.5, in client mode. It has a known answer, and keeps
// its executors busy until it is told to finish. The context bounds only the start.
func Start(ctx context.Context, cluster *hadoop.Cluster, o Options) (*Job, error) {
	job, err := start(ctx, cluster, o)
	if err != nil {
		return nil, fmt.Errorf("start a Spark job: %w", err)
	}
	return job, nil
}

func start(ctx context.Context, cluster *hadoop.Cluster, o Options) (*Job, error) {
	if o.Dir == "" {
		return nil, errors.New("no directory is given")
	}
	o.Executors = cmp.Or(o.Executors, 1)
	job := &Job{dir: o.Dir}
	if err := job.prepare(ctx, o.Progress); err != nil {
		return nil, err
	}
	args := append(strings.Fields(quickStart+" "+addOpens), "-Xmx512m", "-Djava.io.tmpdir="+o.Dir,
		"-cp", strings.Join([]string{cluster.ConfDir(), job.path(jobsJar), job.path("jars", "*")}, ":"))
	for name, value := range job.conf(o) {
		args = append(args, "-D"+name+"="+value)
	}
	var err error
	job.driver, err = process.Start(process.Spec{
		Name: "the Spark driver", Path: filepath.Join(cluster.JavaHome(), "bin", "java"),
		// There are spare tasks, so that an executor that replaces another finds one at once.
		Args:    append(args, "SumOfSquares", o.Dir, strconv.Itoa(numbers), strconv.Itoa(2*o.Executors)),
		LogFile: job.LogFile(), Env: []string{"HADOOP_CONF_DIR=" + cluster.ConfDir(), "SPARK_LOCAL_IP=127.0.0.1"},
	})
	return job, err
}

// prepare links Spark's jars and the job's into its directory: the cache's own path may not pass for a URI.
func (j *Job) prepare(ctx context.Context, progress io.Writer) error {
	dist, err := Fetch(ctx, defaultVersion, progress)
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(j.path("busy"), 0o755),
		os.Symlink(filepath.Join(dist.Home, "jars"), j.path("jars")),
		os.Symlink(filepath.Join(dist.jobs, jobsJar), j.path(jobsJar)),
	)
}

func (j *Job) conf(o Options) map[string]string {
	const overhead wire.MiB = 128
	conf := map[string]string{
		"spark.master":                               "yarn",
		"spark.driver.host":                          "127.0.0.1",
		"spark.ui.enabled":                           "false",
		"spark.testing.reservedMemory":               "33554432", // Otherwise Spark refuses a heap under 450 MiB.
		"spark.executor.instances":                   strconv.Itoa(o.Executors),
		"spark.executor.memory":                      Megabytes(ExecutorRequest.Memory - overhead),
		"spark.executor.memoryOverhead":              Megabytes(overhead),
		"spark.executor.extraClassPath":              j.path(jobsJar),
		"spark.executor.extraJavaOptions":            quickStart + " -Xms32m",
		"spark.executorEnv.SPARK_LOCAL_IP":           "127.0.0.1",
		"spark.yarn.am.memory":                       Megabytes(MasterRequest.Memory - overhead),
		"spark.yarn.am.memoryOverhead":               Megabytes(overhead),
		"spark.yarn.am.extraJavaOptions":             quickStart + " -Xms32m",
		"spark.yarn.appMasterEnv.SPARK_LOCAL_IP":     "127.0.0.1",
		"spark.yarn.jars":                            "local:" + j.path("jars", "*"),
		"spark.yarn.stagingDir":                      "file://" + j.dir,
		"spark.yarn.maxAppAttempts":                  "1",
		"spark.yarn.scheduler.heartbeat.interval-ms": "200",
	}
	maps.Copy(conf, o.Conf)
	return conf
}
