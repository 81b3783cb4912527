package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const defaultVersion = "3.5.9"

var versionForm = regexp.MustCompile(`^\d+\.\d+\.\d+[\w.]*$`)

// Version returns the Spark to run: HEADROOM_SPARK_VERSION, or else 3.5.9.
func Version() string { return cmp.Or(os.Getenv("HEADROOM_SPARK_VERSION"), defaultVersion) }

// Distribution is a Spark in the user's cache, with the test jobs built for it.
// Other processes share it, so nothing may be written there.
type Distribution struct {
	Version string
	Home    string // SPARK_HOME

	jobs    string // a directory with jobsJar and the Python scripts
	archive string // of class data; empty while that is being made
}

// Fetch returns a Spark version, or Version() if that is empty. The first call has
// pip download it, and says so on progress, which may be nil. Processes may call it
// at the same time. It needs Python 3 with pip, tar and a JDK 17.
func Fetch(ctx context.Context, version string, progress io.Writer) (*Distribution, error) {
	d := &Distribution{Version: cmp.Or(version, Version())}
	if err := d.fetch(ctx, cmp.Or(progress, io.Discard)); err != nil {
		return nil, fmt.Errorf("fetch Spark %s: %w", d.Version, err)
	}
	return d, nil
}

func (d *Distribution) fetch(ctx context.Context, progress io.Writer) (err error) {
	if !versionForm.MatchString(d.Version) {
		return fmt.Errorf("that is not a version such as %s", defaultVersion)
	}
	d.Home, err = cached(ctx, d.Version, func(dir string) error {
		_, _ = fmt.Fprintf(progress, "fetching Spark %s with pip; this happens once, and can take a few minutes\n", d.Version)
		return download(ctx, d.Version, dir)
	})
	if err != nil {
		return err
	}
	if d.jobs, err = d.buildJobs(ctx, progress); err != nil {
		return fmt.Errorf("build the test jobs: %w", err)
	}
	if d.archive, err = d.archiveClasses(ctx, progress); err != nil {
		return fmt.Errorf("archive its classes: %w", err)
	}
	return nil
}

// download lays PyPI's pyspark, which is a whole Spark, out as Apache's tarball has it.
func download(ctx context.Context, version, home string) error {
	name := "pyspark-" + version
	if _, err := execute(ctx, home, "python3", "-m", "pip", "download", "--quiet", "--no-deps", "pyspark=="+version); err != nil {
		return err
	}
	if _, err := execute(ctx, home, "tar", "--no-same-owner", "-xzf", name+".tar.gz"); err != nil {
		return err
	}
	in := func(path string) string { return filepath.Join(home, path) }
	return errors.Join(
		os.Mkdir(in("conf"), 0o755),
		os.Mkdir(in("python"), 0o755),
		os.Rename(in(name+"/deps/bin"), in("bin")),
		os.Rename(in(name+"/deps/sbin"), in("sbin")),
		os.Rename(in(name+"/deps/jars"), in("jars")),
		os.Rename(in(name+"/lib"), in("python/lib")),
		os.RemoveAll(in(name)),
		os.Remove(in(name+".tar.gz")),
	)
}

// SparkSubmit returns the path of spark-submit.
func (d *Distribution) SparkSubmit() string { return filepath.Join(d.Home, "bin", "spark-submit") }

// SparkClass returns the path of spark-class, which runs a daemon such as the history server.
func (d *Distribution) SparkClass() string { return filepath.Join(d.Home, "bin", "spark-class") }

// Env is what the distribution's scripts need added to the environment.
func (d *Distribution) Env() []string {
	scala := "2.13"
	if strings.HasPrefix(d.Version, "3.") {
		scala = "2.12"
	}
	return []string{
		"SPARK_HOME=" + d.Home,
		"SPARK_CONF_DIR=" + filepath.Join(d.Home, "conf"),
		"SPARK_SCALA_VERSION=" + scala,
		"SPARK_LOCAL_IP=" + loopback,
		"SPARK_LAUNCHER_OPTS=" + quickStart,
		"SPARK_SUBMIT_OPTS=" + d.JavaOptions(),
		"SPARK_DAEMON_JAVA_OPTS=" + d.JavaOptions(),
		"SPARK_DAEMON_MEMORY=256m",
	}
}

func (d *Distribution) jars() string { return filepath.Join(d.Home, "jars", "*") }

// classPath is how Spark's launcher begins that of every JVM.
func (d *Distribution) classPath() string { return filepath.Join(d.Home, "conf") + "/:" + d.jars() }
