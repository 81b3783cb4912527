package spark

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const (
	loopback   = "127.0.0.1"
	quickStart = "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -Djava.net.preferIPv4Stack=true"
	// addOpens is the part that matters here of what spark-submit gives a driver.
	addOpens = "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/java.nio=ALL-UNNAMED " +
		"--add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.lang.invoke=ALL-UNNAMED " +
		"--add-opens=java.base/java.util=ALL-UNNAMED"
)

// JavaOptions are those with which the distribution's JVMs start soonest. A test that
// sets extraJavaOptions should add to them.
func (d *Distribution) JavaOptions() string {
	if d.archive == "" {
		return quickStart
	}
	// A JVM with another class path ignores the archive, and must not say so on its stdout.
	return fmt.Sprintf("%s -Xlog:cds*=off %q", quickStart, "-XX:SharedArchiveFile="+d.archive)
}

// archiveClasses returns an AppCDS archive of what a master, a worker, a driver and an
// executor load. Starting those JVMs is most of what a small job costs.
func (d *Distribution) archiveClasses(ctx context.Context, progress io.Writer) (string, error) {
	const file = "classes.jsa"
	java, err := execute(ctx, "", jdk("java"), "-version")
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(java) // An archive serves one build of the JVM.
	dir, err := cached(ctx, fmt.Sprintf("%s-classes-%x", d.Version, digest[:4]), func(dir string) error {
		_, _ = fmt.Fprintf(progress, "archiving the classes of Spark %s; this happens once\n", d.Version)
		scratch := filepath.Join(dir, "scratch")
		warmUp, err := process.Start(process.Spec{
			Name: "the warm-up job", Path: d.SparkSubmit(), Dir: scratch, LogFile: filepath.Join(scratch, "log"),
			Env: append(d.Env(), "SPARK_LOCAL_DIRS="+scratch, "SPARK_LOCAL_HOSTNAME="+loopback),
			Args: []string{
				"--driver-java-options", fmt.Sprintf("%q", "-XX:ArchiveClassesAtExit="+filepath.Join(dir, file)),
				"--class", "WarmUp", filepath.Join(d.jobs, jobsJar), scratch,
			},
		})
		if err != nil {
			return err
		}
		defer context.AfterFunc(ctx, warmUp.Kill)()
		if err := warmUp.Wait(); err != nil {
			return err
		}
		return os.RemoveAll(scratch)
	})
	return filepath.Join(dir, file), err
}
