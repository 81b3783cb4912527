package sparkargs_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/spark/sparkargs"
	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// files are written to the working directory, which is also SPARK_CONF_DIR.
type files map[string]string

func (f files) write(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range f {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
}

// tryLoad takes leading NAME=value words as the environment.
func tryLoad(command string) (sparkargs.Job, error) {
	env, args := sparkargs.Environment{"SPARK_CONF_DIR": "."}, strings.Fields(command)
	for ; len(args) > 0 && args[0][0] != '-' && strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		env[name] = value
	}
	line, err := sparkargs.Parse(args)
	if err != nil {
		return sparkargs.Job{}, err
	}
	return sparkargs.Load(line, env)
}

func load(t *testing.T, command string) sparkargs.Job {
	t.Helper()
	job, err := tryLoad(command)
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return job
}

func TestArgumentsComeBackAsTheyWereWritten(t *testing.T) {
	args := []string{"-v", "--name", "", "-c", "spark.a=b=c d", "--conf=spark.e=", "--conf", "--jars=x", "--queue", "--help", "app.py", "--help", "", "--conf"}
	line, err := sparkargs.Parse(args)
	if err != nil || !slices.Equal(line.Args(), args) {
		t.Errorf("%q, %v", line.Args(), err)
	}
}

func TestWhatIsNoBatchJobIsLeftToSpark(t *testing.T) {
	for _, command := range []string{
		"", "--help", "-h app.jar", "--version", "--master spark://m:7077 --kill driver-1", "--status driver-1", "--master yarn",
		"--master", "--master= app.jar", "--new-option x app.jar", "--conf no-equals app.jar", "-c=spark.a=b app.jar", "-- app.jar",
		"pyspark-shell-main", "--class org.apache.spark.repl.Main spark-shell", "run-example SparkPi",
		"--class org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver x", "--remote sc://h app.py", "SPARK_REMOTE=sc://h app.py",
	} {
		if _, err := tryLoad(command); !errors.Is(err, sparkargs.ErrNoJob) {
			t.Errorf("%q: %v", command, err)
		}
	}
}

func TestPrecedence(t *testing.T) {
	files{"spark-defaults.conf": "spark.k defaults", "named": "spark.k named", "x1": "spark.k x1", "x2": "spark.k x2", "other": "spark.o 1"}.write(t)
	for options, want := range map[string]string{
		"":                        "defaults",
		"--properties-file named": "named",
		"--properties-file other": "",
		"--properties-file named --properties-file=other":       "",
		"--properties-file other --load-spark-defaults":         "defaults",
		"--load-spark-defaults --properties-file named":         "named",
		"--extra-properties-file other":                         "defaults",
		"--extra-properties-file x1 --properties-file named":    "x1",
		"--extra-properties-file x1 --extra-properties-file x2": "x2",
		"--conf spark.k=conf --extra-properties-file x1":        "conf",
		"--conf spark.k=first -c spark.k=second":                "second",
		"--conf spark.k=":                                       "",
	} {
		if got := load(t, options+" app.jar --conf spark.k=application").Property("spark.k"); got != want {
			t.Errorf("%q gives %q, want %q", options, got, want)
		}
	}
}

func TestPropertiesFilesAsPeopleWriteThem(t *testing.T) {
	for _, text := range []string{
		"spark.k=a,${env:B}", "# note\n! note\n  spark.k : a,${env:B}  \n", "spark.k\ta,\\\n    ${env:B}\n", "spark.k=old\nspark.k=\\u0061,${env:B}\\",
		"\ufeffspark.k a,\\\r\n  ${env:B}\r\n",
	} {
		files{"spark-defaults.conf": text}.write(t)
		if got := load(t, "app.jar").Property("spark.k"); got != "a,${env:B}" {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestAPropertiesFileThatCannotBeReadIsNamed(t *testing.T) {
	files{"bad": `spark.k=\u12`}.write(t)
	if err := syscall.Mkfifo("pipe", 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"bad", "absent", "pipe"} {
		if _, err := tryLoad("--properties-file " + name + " app.jar"); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestWhereAJobRuns(t *testing.T) {
	const cluster = " --deploy-mode cluster"
	type place struct {
		scheduler             sparkwire.Scheduler
		clusterMode, detached bool
	}
	for options, want := range map[string]place{
		"":                                     {sparkwire.OnLocal, false, false},
		"MASTER=yarn DEPLOY_MODE=cluster":      {sparkwire.OnYARN, true, false},
		"MASTER=yarn -c spark.master=local[2]": {sparkwire.OnLocal, false, false},
		"--master spark://m -c spark.master=yarn":                                           {sparkwire.OnStandalone, false, false},
		"--master yarn -c spark.yarn.submit.waitAppCompletion=false":                        {sparkwire.OnYARN, false, false},
		"--master yarn -c spark.yarn.submit.waitAppCompletion=FALSE" + cluster:              {sparkwire.OnYARN, true, true},
		"--master spark://m -c spark.submit.deployMode=cluster":                             {sparkwire.OnStandalone, true, true},
		"--master spark://m -c spark.standalone.submit.waitAppCompletion=true" + cluster:    {sparkwire.OnStandalone, true, false},
		"--master k8s://m" + cluster:                                                        {sparkwire.OnKubernetes, true, false},
		"--master k8s://m -c spark.kubernetes.submission.waitAppCompletion=false" + cluster: {sparkwire.OnKubernetes, true, true},
		"--master mesos://m" + cluster:                                                      {sparkwire.OnOther, true, true},
	} {
		job := load(t, options+" app.jar")
		if got := (place{job.Scheduler(), job.ClusterMode(), job.Detached()}); got != want {
			t.Errorf("%q gives %+v", options, got)
		}
	}
}

func TestNamesLeaveOutASignature(t *testing.T) {
	got := load(t, "SPARK_YARN_APP_NAME=daily --master yarn --class Main https://h/orders/app.jar?sig=se/cret").Names()
	if !slices.Equal(got, []string{"daily", "Main", "orders/app.jar"}) {
		t.Error(got)
	}
}

func TestATagIsAddedWhereYARNHasRoom(t *testing.T) {
	for tags, want := range map[string]string{"": "ours", "a,b": "a,b,ours", "0,1,2,3,4,5,6,7,8,9": "0,1,2,3,4,5,6,7,8,9"} {
		if got := load(t, "--master yarn -c spark.yarn.tags="+tags+" app.jar").Tagged("ours").Property("spark.yarn.tags"); got != want {
			t.Errorf("%q gives %q", tags, got)
		}
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{"10min": 10 * time.Minute, "90": 90 * time.Second, "2H": 2 * time.Hour, "": time.Minute, "soon": time.Minute} {
		if got := load(t, "-c spark.k="+text+" app.jar").Duration("spark.k", time.Minute); got != want {
			t.Errorf("%q gives %v", text, got)
		}
	}
}

func TestSparkEnvIsFoundFromTheProgramAndSourced(t *testing.T) {
	files{"spark/bin/spark-submit": "", "spark/bin/spark-class": "", "spark/conf/spark-env.sh": "echo noise\nIFS=,\nSPARK_DRIVER_MEMORY=$((2*4))g\n"}.write(t)
	for _, name := range []string{"SPARK_HOME", "SPARK_CONF_DIR", "SPARK_ENV_LOADED"} {
		t.Setenv(name, "")
	}
	if err := os.Symlink("spark/bin/spark-submit", "link"); err != nil {
		t.Fatal(err)
	}
	env, err := sparkargs.LoadEnvironment(t.Context(), "link")
	if err != nil || env["SPARK_DRIVER_MEMORY"] != "8g" || env["SPARK_CONF_DIR"] != "spark/conf" {
		t.Errorf("%q in %q, %v", env["SPARK_DRIVER_MEMORY"], env["SPARK_CONF_DIR"], err)
	}
}
