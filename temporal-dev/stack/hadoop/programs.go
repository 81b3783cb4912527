package hadoop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const hogPackage = "github.com/headroom-scheduler/headroom/temporal-dev/stack/hog"

// BuildHog builds the container payload, package hog, into dir and returns the
// program's path. The working directory must be inside Headroom's module.
func BuildHog(ctx context.Context, dir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, "hog"))
	if err != nil {
		return "", err
	}
	build := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", path, hogPackage)
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build %s, which takes Go and Headroom's source as the working directory: %w\n%s", hogPackage, err, output)
	}
	return path, nil
}

// Check says what this machine lacks to fetch and run Hadoop, if anything.
func Check(ctx context.Context) error {
	if _, err := findJava(ctx); err != nil {
		return err
	}
	return requirePrograms("mvn", "bash", "setsid")
}

var javaHomeSetting = regexp.MustCompile(`(?m)^\s*java\.home = (.+)$`)

// findJava returns the home of the Java that Maven uses too: JAVA_HOME, or else
// that of the java on PATH, which may be a wrapper and so is asked.
func findJava(ctx context.Context) (string, error) {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		if !exists(filepath.Join(home, "bin", "java")) {
			return "", fmt.Errorf("JAVA_HOME is %s, which has no bin/java; point it at a JDK 17", home)
		}
		return home, nil
	}
	output, err := exec.CommandContext(ctx, "java", "-XshowSettings:properties", "-version").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("run java: %w; install a JDK 17, or set JAVA_HOME", err)
	}
	match := javaHomeSetting.FindSubmatch(output)
	if match == nil {
		return "", errors.New("java does not print its java.home; set JAVA_HOME")
	}
	return string(match[1]), nil
}

func requirePrograms(names ...string) error {
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("%s is not on PATH; install it", name)
		}
	}
	return nil
}

// run runs a program to its end, and calls stillRunning, if set, every 15 s.
func run(ctx context.Context, spec process.Spec, stillRunning func(elapsed time.Duration)) error {
	const interval = 15 * time.Second
	p, err := process.Start(spec)
	if err != nil {
		return err
	}
	for elapsed := interval; ; elapsed += interval {
		select {
		case <-p.Done():
			return p.Wait()
		case <-ctx.Done():
			p.Kill()
			return p.Explain(ctx.Err())
		case <-time.After(interval):
			if stillRunning != nil {
				stillRunning(elapsed)
			}
		}
	}
}
