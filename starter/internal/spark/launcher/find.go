// Package launcher runs the real spark-submit so that the caller cannot tell that
// Headroom stands between them: the same streams, signals and exit status.
package launcher

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
)

// Name is the program's, and the one under which Headroom stands in for it.
const Name = "spark-submit"

// Find returns the named spark-submit, or else the first of SPARK_HOME and PATH that is not Headroom.
func Find(named string) (string, error) {
	if named != "" {
		path, err := exec.LookPath(named)
		if err == nil && isHeadroom(path) {
			err = fmt.Errorf("%s is Headroom itself; name Spark's own", path)
		}
		if err != nil {
			return "", fmt.Errorf("--spark-submit: %w", err)
		}
		return path, nil
	}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if home := os.Getenv("SPARK_HOME"); home != "" {
		dirs = append([]string{filepath.Join(home, "bin")}, dirs...)
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, Name)); err == nil && dir != "" && !isHeadroom(path) {
			return path, nil
		}
	}
	return "", errors.New("Spark's own spark-submit is neither in $SPARK_HOME/bin nor on PATH; set SPARK_HOME, or pass --spark-submit") //nolint:staticcheck // A name.
}

var callsHeadroom = regexp.MustCompile(`(?m)^[^#\n]*(?i:headroom)\S*\s+spark\s+submit\b`)

// isHeadroom recognises a link to this program, a copy of any version, and a script that calls it.
func isHeadroom(path string) bool {
	if theirs, err := buildinfo.ReadFile(path); err == nil {
		ours, ok := debug.ReadBuildInfo()
		return ok && theirs.Path == ours.Main.Path
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	script, _ := io.ReadAll(io.LimitReader(f, 64<<10)) // what cannot be read is left to exec
	return callsHeadroom.Match(script)
}
