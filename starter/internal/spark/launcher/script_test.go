package launcher

import (
	"os"
	"path/filepath"
	"testing"
)

func program(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), Name)
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAScriptIsHeadroomOnlyIfItCallsHeadroom(t *testing.T) {
	for text, want := range map[string]bool{
		`exec /opt/headroom/headroom spark submit -- "$@"`:      true,
		`[ $# -gt 0 ] && exec "$HR" spark submit -- "$@"`:       true,
		"sudo -u spark headroom \\\n  spark submit -- \"$@\"":   true,
		"# caf\xe9\nheadroom spark submit -- \"$@\"":            true,
		`true # headroom spark submit -- "$@"`:                  false,
		`log "please use headroom spark submit instead"`:        false,
		`echo please use headroom spark submit instead`:         false,
		`logger starting spark submit "$@"`:                     false,
		"cat <<END\nheadroom spark submit -- app.jar\nEND":      false,
		"import os\nos.execv('spark-submit', ['spark-submit'])": false,
	} {
		if got := isHeadroom(program(t, text)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestAScriptIsSparksOwnOnlyIfItRunsSparksClass(t *testing.T) {
	const class = "org.apache.spark.deploy.SparkSubmit"
	if !isSparksOwn(program(t, `exec "${SPARK_HOME}"/bin/spark-class `+class+` "$@"`)) {
		t.Error("Spark's own script is taken for a wrapper")
	}
	if isSparksOwn(program(t, `exec spark-submit "$@" # which runs `+class)) {
		t.Error("a wrapper is taken for Spark's own script, and could be called in a loop")
	}
}

func TestEveryWayInWhichAWrapperMayAddJarsCounts(t *testing.T) {
	for text, want := range map[string]string{
		`[ $# -gt 0 ] && exec spark-submit --jars site.jar "$@"`:  "--jars",
		`exec ${0#/usr} --conf "spark.plugins=com.example.Audit"`: "spark.plugins",
		`OPTIONS=${OPTIONS:---properties-file=/etc/site.conf}`:    "--properties-file",
		`export SPARK_SUBMIT_OPTS=-Dspark.jars=site.jar`:          "spark.jars",
		`os.execv(real, [real, '--jars', jar] + sys.argv[1:])`:    "--jars",
		"  # --jars old.jar\nexec spark-submit \"$@\"":            "",
		`exec spark-submit --conf spark.jars.ivy=/tmp/ivy "$@"`:   "",
	} {
		if got := Adds(program(t, text)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
