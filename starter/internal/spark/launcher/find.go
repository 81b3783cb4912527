// Package launcher runs the real spark-submit so that the caller cannot tell that
// Headroom stands between them: the same streams, signals and exit status.
package launcher

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Name is the program's, and the one under which Headroom stands in for it.
const Name = "spark-submit"

// triedVariable lists the wrappers that the Headrooms above this one have called.
const triedVariable = "HEADROOM_SPARK_SUBMIT_TRIED"

// Find returns the named spark-submit, or else the first of SPARK_HOME and PATH that is not Headroom.
// Reentered is true if a Headroom above this one already runs the job, and has called a wrapper that led back here.
func Find(named string) (path string, reentered bool, err error) {
	tried := filepath.SplitList(os.Getenv(triedVariable))
	if named != "" {
		path, err = findNamed(named)
	} else {
		path, reentered, err = search(tried)
	}
	// Spark's own script is never listed as tried, so that a job which submits another job finds that script again.
	if err == nil && !isSparksOwn(path) {
		err = os.Setenv(triedVariable, strings.Join(append(tried, path), string(filepath.ListSeparator)))
	}
	return path, reentered, err
}

func findNamed(named string) (string, error) {
	path, err := exec.LookPath(named)
	if err == nil && isHeadroom(path) {
		err = fmt.Errorf("%s is Headroom itself; name Spark's own", path)
	}
	if err != nil {
		return "", fmt.Errorf("--spark-submit: %w", err)
	}
	return path, nil
}

func search(tried []string) (path string, skipped bool, err error) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if home := os.Getenv("SPARK_HOME"); home != "" {
		dirs = append([]string{filepath.Join(home, "bin")}, dirs...)
	}
	for _, dir := range dirs {
		switch path, err := exec.LookPath(filepath.Join(dir, Name)); {
		case err != nil, dir == "", isHeadroom(path):
		case slices.Contains(tried, path):
			skipped = true
		default:
			return path, skipped, nil
		}
	}
	return "", false, errors.New("Spark's own spark-submit is neither in $SPARK_HOME/bin nor on PATH; set SPARK_HOME, or pass --spark-submit") //nolint:staticcheck // A name.
}
