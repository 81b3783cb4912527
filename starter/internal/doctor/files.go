package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/spark/sparkargs"
	"github.com/headroom-scheduler/headroom/starter/internal/spark/launcher"
)

func checkConfig(cfg config.Config, r role) finding {
	detail := fmt.Sprintf("%s: cluster %s", cmp.Or(cfg.File, "no file, so the defaults"), cfg.Cluster)
	if r != node {
		return configCheck.ok("%s", detail)
	}
	name, err := cfg.NodeName()
	if err != nil {
		return configCheck.fail(err.Error(), "set node.name or HEADROOM_NODE_NAME")
	}
	return configCheck.ok("%s, node %s, in %s mode unless the fleet has a policy", detail, name, cfg.Policy.Mode)
}

// checkStateDir writes nothing. Of a directory that is yet to be made, it checks the nearest parent.
func checkStateDir(dir string) finding {
	existing := dir
	info, err := os.Stat(existing)
	for errors.Is(err, fs.ErrNotExist) && existing != filepath.Dir(existing) {
		existing = filepath.Dir(existing)
		info, err = os.Stat(existing)
	}
	if err == nil && !info.IsDir() {
		err = unix.ENOTDIR
	} else if err == nil {
		err = unix.Access(existing, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return stateDirCheck.fail(fmt.Sprintf("cannot write %s: %v", dir, err), "set state_dir to a directory that this user may write")
	}
	return stateDirCheck.ok("%s can be written", dir)
}

func checkSpark(settings config.Spark) []finding {
	path, _, err := launcher.Find("")
	submit := sparkCheck.ok("%s", path)
	if err != nil {
		submit = sparkCheck.fail("Spark's own spark-submit is neither in $SPARK_HOME/bin nor on PATH", "set SPARK_HOME")
	}

	jar, err := sparkargs.FindJar(cmp.Or(settings.PluginJar, sparkargs.InstalledJar()))
	switch {
	case err != nil:
		return []finding{submit, pluginCheck.fail(err.Error(), "set spark.plugin_jar; "+sparkargs.JarSource)}
	case !filepath.IsAbs(string(jar)):
		return []finding{submit, pluginCheck.warn(string(jar)+" cannot be checked from here, and a wrong one fails the job", "submit one job to try it")}
	}
	return []finding{submit, pluginCheck.ok("%s", jar)}
}
