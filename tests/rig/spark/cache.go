package spark

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// cached returns a directory in the user's cache. If it is not there yet, fill makes
// its content under another name. Processes may call it at the same time.
func cached(ctx context.Context, name string, fill func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "headroom", "spark", name)
	if exists(dir) {
		return dir, nil
	}
	return dir, locked(ctx, dir+".lock", func() error {
		if exists(dir) {
			return nil
		}
		work := dir + ".partial"
		if err := os.RemoveAll(work); err != nil {
			return err
		}
		if err := os.Mkdir(work, 0o755); err != nil {
			return err
		}
		if err := fill(work); err != nil {
			return err
		}
		return os.Rename(work, dir)
	})
}

func locked(ctx context.Context, file string, do func() error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	lock := flock.New(file)
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return fmt.Errorf("wait for the process that holds %s: %w", file, err)
	}
	defer lock.Close() //nolint:errcheck // Nothing was written to it.
	return do()
}

const pollInterval = 100 * time.Millisecond

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// execute runs a program in dir to its end, and returns all that it printed.
func execute(ctx context.Context, dir, program string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("run %s: %w\n%s", program, err, output)
	}
	return output, nil
}

// jdk returns a program of the Java that Spark's scripts choose.
func jdk(program string) string {
	if home := os.Getenv("JAVA_HOME"); home != "" {
		return filepath.Join(home, "bin", program)
	}
	return program
}
