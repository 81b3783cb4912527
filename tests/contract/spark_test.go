package contract

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/devstack/hadoop"
	"github.com/headroom-scheduler/headroom/internal/devstack/process"
	"github.com/headroom-scheduler/headroom/internal/yarn"
)

const sparkVersion = "3.5.9"

// sparkCountsSignals runs a job that one executor failure ends. It outlives a
// preemption, and not a signal.
func sparkCountsSignals(t *testing.T, c *cluster) {
	driver, first := startSpark(t, c)

	c.rawResize(t, c.NodeManager.ID(), size(first.Request.Memory, 8), 0)
	driver.awaitLog(t, "was preempted")
	c.resize(t, baseline)
	driver.awaitLog(t, "with ID 2,")
	second := c.awaitRunning(t, 2)[1]

	c.signal(t, second.ID, "GRACEFUL_SHUTDOWN")
	c.awaitFailure(t, second.App, "Max number of executor failures (1) reached")
	driver.awaitLog(t, "Exit status: 143")
}

// sparkFailsUnderTheFloor shows what the floor is for: a running job that asks for
// more than the largest node has does not wait, but fails.
func sparkFailsUnderTheFloor(t *testing.T, c *cluster) {
	_, executor := startSpark(t, c)
	c.rawResize(t, c.NodeManager.ID(), size(executor.Request.Memory-hadoop.MinAllocation.Memory, 8), 0)
	c.awaitFailure(t, executor.App, "from Reporter thread")

	// Spark's diagnostics do not say why. The ResourceManager's log does.
	log, err := os.ReadFile(c.ResourceManager.LogFile())
	check(t, err)
	if !strings.Contains(string(log), "Invalid resource ask by application "+strings.Replace(executor.App, "application", "appattempt", 1)) {
		t.Error("the ResourceManager refused none of the job's requests")
	}
}

type sparkDriver struct {
	*process.Process
	log string
}

// startSpark starts a job in client mode, and waits for its one executor to register.
func startSpark(t *testing.T, c *cluster) (sparkDriver, yarn.Container) {
	t.Helper()
	cached, err := hadoop.FetchJars(t.Context(), "spark-yarn-"+sparkVersion, []hadoop.Artifact{{
		Group: "org.apache.spark", ID: "spark-yarn_2.12", Version: sparkVersion,
		Without: "spark-network-yarn_2.12", // the shuffle service, which does not resolve
	}, {
		// Maven would pick Hadoop's SLF4J 1, under which Spark logs nothing.
		Group: "org.slf4j", ID: "slf4j-api", Version: "2.0.7",
	}}, t.Output())
	check(t, err)
	dir := t.TempDir()
	jars := filepath.Join(dir, "jars") // The cache's own path may not pass for a URI.
	check(t, os.Symlink(cached, jars))

	const jvm = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.net.preferIPv4Stack=true"
	args := append(strings.Fields(jvm), "-Xmx512m", "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
		"-Djava.io.tmpdir="+dir, "-cp", c.ConfDir()+":"+jars+"/*")
	for name, value := range map[string]string{
		"master":                               "yarn",
		"driver.host":                          "127.0.0.1",
		"ui.enabled":                           "false",
		"executor.instances":                   "1",
		"executor.maxNumFailures":              "1",
		"executor.memory":                      "512m",
		"executor.memoryOverhead":              "128m",
		"executor.extraJavaOptions":            jvm,
		"executorEnv.SPARK_LOCAL_IP":           "127.0.0.1",
		"yarn.am.memory":                       "256m",
		"yarn.am.memoryOverhead":               "128m",
		"yarn.am.extraJavaOptions":             jvm,
		"yarn.appMasterEnv.SPARK_LOCAL_IP":     "127.0.0.1",
		"yarn.jars":                            "local:" + jars + "/*",
		"yarn.stagingDir":                      "file://" + dir,
		"yarn.maxAppAttempts":                  "1",
		"yarn.scheduler.heartbeat.interval-ms": "200",
	} {
		args = append(args, "-Dspark."+name+"="+value)
	}
	driver := sparkDriver{log: filepath.Join(dir, "driver.log")}
	driver.Process, err = process.Start(process.Spec{
		Name: "the Spark driver", Path: filepath.Join(c.JavaHome(), "bin", "java"),
		Args: append(args, "testdata/Idle.java"), LogFile: driver.log,
		Env: []string{"HADOOP_CONF_DIR=" + c.ConfDir(), "SPARK_LOCAL_IP=127.0.0.1"},
	})
	check(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the driver's log ends with:\n%s", process.Tail(driver.log))
		}
		driver.Kill() // Its master then ends the application.
	})
	driver.awaitLog(t, "with ID 1,")
	return driver, c.awaitRunning(t, 2)[1]
}

func (d sparkDriver) awaitLog(t *testing.T, text string) {
	t.Helper()
	eventually(t, func() error {
		ended := false
		select {
		case <-d.Done():
			ended = true
		default:
		}
		log, err := os.ReadFile(d.log)
		if err != nil || strings.Contains(string(log), text) {
			return err
		}
		if ended {
			t.Fatalf("the driver ended without logging %q", text)
		}
		return fmt.Errorf("the driver has not logged %q", text)
	})
}

func (c *cluster) awaitFailure(t *testing.T, app, reason string) {
	t.Helper()
	var report appReport
	eventually(t, func() error {
		if report = c.report(t, app); report.Outcome == "UNDEFINED" {
			return fmt.Errorf("%s still runs", app)
		}
		return nil
	})
	if report.Outcome != "FAILED" || !strings.Contains(report.Diagnostics, reason) {
		t.Errorf("%s ended as %+v, want it to fail with %q", app, report, reason)
	}
}
