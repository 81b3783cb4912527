package spark

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// YARN returns a YARN cluster as a place to submit to. By default an executor takes
// 512 MiB and 2 vcores, and the master 384 MiB, or 640 MiB in cluster mode. For 4×
// executors, raise the cluster's MaxAllocation to 2 GiB.
func YARN(cluster *hadoop.Cluster) Cluster { return yarnCluster{cluster} }

type yarnCluster struct{ *hadoop.Cluster }

// Logs returns the output files of an application's containers on the first node.
func (y yarnCluster) Logs(app string) []string {
	return glob(filepath.Join(filepath.Dir(y.ConfDir()), "logs", app), "*/std*")
}

func (y yarnCluster) configure(c *Command, conf map[string]string) error {
	jars := filepath.Join(c.Dir, "jars") // The cache's own path may not pass for a URI.
	if err := os.Symlink(filepath.Dir(c.dist.jars()), jars); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	c.Args = append(c.Args, "--master", "yarn")
	c.Env = append(c.Env, "HADOOP_CONF_DIR="+y.ConfDir())
	maps.Copy(conf, map[string]string{
		"spark.executor.cores":         "2",
		"spark.yarn.am.memory":         "128m",
		"spark.yarn.am.memoryOverhead": "256m",
		"spark.yarn.jars":              "local:" + filepath.Join(jars, "*"),
		"spark.yarn.stagingDir":        "file://" + c.Dir,
		"spark.yarn.maxAppAttempts":    "1",

		"spark.yarn.appMasterEnv.SPARK_LOCAL_IP":     loopback,
		"spark.yarn.scheduler.heartbeat.interval-ms": "200",
		"spark.yarn.report.interval":                 "500ms",

		// The class archive serves only a class path that begins as its own did.
		"spark.driver.extraClassPath":    c.dist.classPath(),
		"spark.executor.extraClassPath":  c.dist.classPath(),
		"spark.yarn.am.extraJavaOptions": c.dist.JavaOptions(),
	})
	return nil
}
