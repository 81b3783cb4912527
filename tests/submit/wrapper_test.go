package submit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// testWrappers puts Headroom among the links and scripts that sites call spark-submit.
func (p *plane) testWrappers(t *testing.T) {
	t.Run("under the name spark-submit", func(t *testing.T) {
		j := p.job(t, `[ $n = 2 ] || driver_oom`, "")
		link, script := j.path("link/spark-submit"), j.path("script/spark-submit")
		write(t, script, "#!/bin/sh\nexec /nowhere/headroom spark submit -- \"$@\"\n")
		stack.Check(t, os.Mkdir(filepath.Dir(link), 0o755))
		stack.Check(t, os.Symlink(j.Path, link))
		write(t, j.path("spark/conf/spark-defaults.conf"), "spark.headroom.rerunSafe true\r\n")
		write(t, j.path("spark/conf/spark-env.sh"), "SPARK_DRIVER_MEMORY=5g\n")
		path := strings.Join([]string{filepath.Dir(link), filepath.Dir(script), j.path("spark/bin"), os.Getenv("PATH")}, ":")
		j.Path, j.Args, j.Env = link, []string{link, "--name", "Orders 2026-01-02", "app.jar"}, append(j.Env, "SPARK_HOME=", "PATH="+path)
		j.name = "orders"
		j.ends("exit status 0", 2).concludes(sparkwire.AppSucceeded, "succeeded")
		if rerun := j.calls()[1]; !strings.Contains(rerun, "--driver-memory 10g") || !strings.Contains(rerun, "spark.headroom.job=orders ") {
			t.Errorf("it called %s", rerun)
		}
	})

	t.Run("one that leads back to Headroom neither loops nor doubles the reruns", func(t *testing.T) {
		j := p.job(t, `driver_oom`, standalone+"app.jar")
		link, wrapper := j.path("link/spark-submit"), j.path("wrapper/spark-submit")
		stack.Check(t, os.Mkdir(filepath.Dir(link), 0o755))
		stack.Check(t, os.Symlink(j.Path, link))
		write(t, wrapper, "#!/bin/sh\necho >> wrapped\n[ $(wc -l < wrapped) -gt 9 ] || exec "+link+" \"$@\"\n")
		write(t, j.path("spark/conf/spark-defaults.conf"), "spark.headroom.rerunSafe true\n")
		j.Env = append(j.Env, "SPARK_HOME=", "SPARK_CONF_DIR="+j.path("spark/conf"),
			"PATH="+strings.Join([]string{filepath.Dir(wrapper), j.path("spark/bin"), os.Getenv("PATH")}, ":"))
		j.ends("exit status 1", 4).concludes(sparkwire.AppFailed, "max_scale")
	})

	t.Run("one that adds jars keeps them", func(t *testing.T) {
		j := p.job(t, ``, "--spark-submit ./wrapper -- app.jar")
		write(t, j.path("wrapper"), "#!/bin/sh\nexec spark/bin/spark-submit --jars site.jar \"$@\"\n")
		j.ends("exit status 0", 1).says("mentions --jars")
		if run := j.run(); strings.Count(j.calls()[0], "--jars") != 1 || run.Obstacle != sparkwire.WrapperAdds {
			t.Errorf("it called %s for %+v", j.calls()[0], run)
		}
	})
}
