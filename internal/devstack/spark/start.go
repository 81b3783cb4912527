package spark

import (
	"cmp"
	"context"
	_ "embed" // for the job's source
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/devstack/hadoop"
	"github.com/headroom-scheduler/headroom/internal/devstack/process"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

const (
	version   = "3.5.9"
	mainClass = "SumOfSquares"
	numbers   = 10_000
	jvmFlags  = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.net.preferIPv4Stack=true"
)

// Answer is what the job computes, if no task is lost or counted twice.
const Answer int64 = numbers * (numbers + 1) * (2*numbers + 1) / 6

// What the job asks YARN for. The driver runs outside the cluster.
var (
	MasterRequest   = wire.Size{Memory: 256, VCores: 1}
	ExecutorRequest = wire.Size{Memory: 384, VCores: 1}
)

//go:embed SumOfSquares.java
var source []byte

// Options describes a job. Only Dir is required.
type Options struct {
	Dir       string // empty, and the job's alone
	Executors int    // 1 by default
	// Conf wins over the harness's own settings, as in "spark.yarn.priority": "5".
	Conf map[string]string
	// Progress, if set, gets a line for each slow step.
	Progress io.Writer
}

// Start starts the job's driver, in client mode. The context bounds only the start.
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
	if err := job.build(ctx, cluster.JavaHome(), o.Progress); err != nil {
		return nil, err
	}
	args := append(strings.Fields(jvmFlags), "-Xmx512m", "-Djava.io.tmpdir="+o.Dir,
		"-cp", strings.Join([]string{cluster.ConfDir(), job.path("classes"), job.path("jars", "*")}, ":"))
	for _, pkg := range []string{"sun.nio.ch", "java.nio", "java.lang", "java.lang.invoke", "java.util"} {
		args = append(args, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED") // as spark-submit would
	}
	for name, value := range job.conf(o) {
		args = append(args, "-D"+name+"="+value)
	}
	var err error
	job.driver, err = process.Start(process.Spec{
		Name: "the Spark driver", Path: filepath.Join(cluster.JavaHome(), "bin", "java"),
		// There are spare tasks, so that an executor that replaces another finds one at once.
		Args:    append(args, mainClass, o.Dir, strconv.Itoa(numbers), strconv.Itoa(2*o.Executors)),
		LogFile: job.LogFile(), Env: []string{"HADOOP_CONF_DIR=" + cluster.ConfDir(), "SPARK_LOCAL_IP=127.0.0.1"},
	})
	return job, err
}

// build fetches Spark and compiles the job, whose classes the executors need too.
func (j *Job) build(ctx context.Context, javaHome string, progress io.Writer) error {
	cached, err := hadoop.FetchJars(ctx, "spark-yarn-"+version, []hadoop.Artifact{{
		Group: "org.apache.spark", ID: "spark-yarn_2.12", Version: version,
		Without: "spark-network-yarn_2.12", // the shuffle service, which does not resolve
	}, {
		// Maven would pick Hadoop's SLF4J 1, under which Spark logs nothing.
		Group: "org.slf4j", ID: "slf4j-api", Version: "2.0.7",
	}}, progress)
	if err != nil {
		return err
	}
	err = errors.Join(
		os.MkdirAll(j.path("busy"), 0o755),
		os.Symlink(cached, j.path("jars")), // The cache's own path may not pass for a URI.
		os.WriteFile(j.path(mainClass+".java"), source, 0o644),
	)
	if err != nil {
		return err
	}
	javac := exec.CommandContext(ctx, filepath.Join(javaHome, "bin", "javac"), "-J-XX:TieredStopAtLevel=1", "-proc:none",
		"-cp", j.path("jars", "*"), "-d", j.path("classes"), j.path(mainClass+".java"))
	if output, err := javac.CombinedOutput(); err != nil {
		return fmt.Errorf("compile it: %w\n%s", err, output)
	}
	return nil
}

func (j *Job) conf(o Options) map[string]string {
	const overhead wire.MiB = 128
	megabytes := func(size wire.MiB) string { return fmt.Sprintf("%dm", int64(size)) }
	conf := map[string]string{
		"spark.master":                               "yarn",
		"spark.driver.host":                          "127.0.0.1",
		"spark.ui.enabled":                           "false",
		"spark.testing.reservedMemory":               "33554432", // Otherwise Spark refuses a heap under 450 MiB.
		"spark.executor.instances":                   strconv.Itoa(o.Executors),
		"spark.executor.memory":                      megabytes(ExecutorRequest.Memory - overhead),
		"spark.executor.memoryOverhead":              megabytes(overhead),
		"spark.executor.extraClassPath":              j.path("classes"),
		"spark.executor.extraJavaOptions":            jvmFlags + " -Xms32m",
		"spark.executorEnv.SPARK_LOCAL_IP":           "127.0.0.1",
		"spark.yarn.am.memory":                       megabytes(MasterRequest.Memory - overhead),
		"spark.yarn.am.memoryOverhead":               megabytes(overhead),
		"spark.yarn.am.extraJavaOptions":             jvmFlags + " -Xms32m",
		"spark.yarn.appMasterEnv.SPARK_LOCAL_IP":     "127.0.0.1",
		"spark.yarn.jars":                            "local:" + j.path("jars", "*"),
		"spark.yarn.stagingDir":                      "file://" + j.dir,
		"spark.yarn.maxAppAttempts":                  "1",
		"spark.yarn.scheduler.heartbeat.interval-ms": "200",
	}
	maps.Copy(conf, o.Conf)
	return conf
}
