package spark

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

const jobsJar = "jobs.jar"

//go:embed jobs
var jobSources embed.FS

// buildJobs returns a directory with the jobs' sources and jobsJar.
func (d *Distribution) buildJobs(ctx context.Context, progress io.Writer) (string, error) {
	sources, err := fs.Sub(jobSources, "jobs")
	if err != nil {
		return "", err
	}
	return d.build(ctx, "jobs", sources, progress)
}

// Compile returns a jar, in the user's cache, of the Java and Scala files at the top of sources.
func (d *Distribution) Compile(ctx context.Context, name string, sources fs.FS) (string, error) {
	dir, err := d.build(ctx, name, sources, io.Discard)
	if err != nil {
		return "", fmt.Errorf("compile %s for Spark %s: %w", name, d.Version, err)
	}
	return filepath.Join(dir, jobsJar), nil
}

func (d *Distribution) build(ctx context.Context, name string, sources fs.FS, progress io.Writer) (string, error) {
	content, err := zipped(sources)
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(content)
	return cached(ctx, fmt.Sprintf("%s-%s-%x", d.Version, name, digest[:4]), func(dir string) error {
		_, _ = fmt.Fprintf(progress, "compiling the test jobs for Spark %s\n", d.Version)
		if err := os.CopyFS(dir, sources); err != nil {
			return err
		}
		java, _ := fs.Glob(sources, "*.java") // The patterns are well formed.
		scala, _ := fs.Glob(sources, "*.scala")
		javac := []string{"-J-XX:TieredStopAtLevel=1", "-proc:none", "-cp", d.jars(), "-d", "classes"}
		if _, err := execute(ctx, dir, jdk("javac"), append(javac, java...)...); err != nil {
			return err
		}
		scalac := append(strings.Fields(quickStart), "-cp", d.jars()+":classes", "scala.tools.nsc.Main", "-usejavacp", "-d", "classes")
		if len(scala) > 0 {
			if _, err := execute(ctx, dir, jdk("java"), append(scalac, scala...)...); err != nil {
				return err
			}
		}
		jar, err := zipped(os.DirFS(filepath.Join(dir, "classes")))
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, jobsJar), jar, 0o644)
	})
}

func zipped(files fs.FS) ([]byte, error) {
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	err := errors.Join(w.AddFS(files), w.Close())
	return content.Bytes(), err
}

var plugin struct {
	sync.Mutex
	jar string
}

// Plugin returns Headroom's plugin, which `make plugin` builds once for each process.
// The working directory must be inside Headroom's module.
func Plugin(ctx context.Context) (string, error) {
	plugin.Lock()
	defer plugin.Unlock()
	if plugin.jar != "" {
		return plugin.jar, nil
	}
	goMod, err := execute(ctx, "", "go", "env", "GOMOD")
	if err != nil {
		return "", fmt.Errorf("find Headroom's source: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(goMod)))
	// The tests of several packages run at once, and Maven's output directory is not safe for two writers.
	err = locked(ctx, filepath.Join(root, "bin", "plugin.lock"), func() error {
		_, err := execute(ctx, root, "make", "plugin")
		return err
	})
	if err != nil {
		return "", fmt.Errorf("build the Spark plugin: %w", err)
	}
	plugin.jar = filepath.Join(root, "bin", "headroom-spark.jar")
	return plugin.jar, nil
}
