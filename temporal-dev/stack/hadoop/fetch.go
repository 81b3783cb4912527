package hadoop

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const (
	defaultVersion = "3.4.3"
	// The distributed shell does not resolve for every release. So on every cluster
	// jobs run this one, with the libraries of defaultVersion.
	shellVersion = "3.4.2"
	copyGoal     = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
)

var versionForm = regexp.MustCompile(`^\d+\.\d+\.\d+[\w.-]*$`)

// Version returns the Hadoop to run: HEADROOM_HADOOP_VERSION, or else 3.4.3.
func Version() string { return cmp.Or(os.Getenv("HEADROOM_HADOOP_VERSION"), defaultVersion) }

// Fetch returns a directory with the jars of a Hadoop version, or of Version() if
// that is empty. See FetchJars.
func Fetch(ctx context.Context, version string, progress io.Writer) (string, error) {
	version = cmp.Or(version, Version())
	if !versionForm.MatchString(version) {
		return "", fmt.Errorf("fetch Hadoop: %q is not a version such as %s", version, defaultVersion)
	}
	const group = "org.apache.hadoop"
	artifacts := []Artifact{
		{Group: group, ID: "hadoop-yarn-server-resourcemanager", Version: version},
		{Group: group, ID: "hadoop-yarn-server-nodemanager", Version: version},
		{Group: group, ID: "hadoop-yarn-client", Version: version},
		// The ResourceManager needs these two, but declares them as provided.
		{Group: group, ID: "hadoop-common", Version: version},
		{Group: group, ID: "hadoop-yarn-server-timelineservice", Version: version},
	}
	if version == defaultVersion {
		artifacts = append(artifacts,
			Artifact{Group: group, ID: "hadoop-yarn-applications-distributedshell", Version: shellVersion, Without: "*"})
	}
	return FetchJars(ctx, "hadoop-"+version, artifacts, progress)
}

// Artifact is a jar in a Maven repository.
type Artifact struct {
	Group, ID, Version string
	Without            string // the id of a dependency to leave out, or "*" for all
}

// FetchJars returns a directory in the user's cache that holds the artifacts and
// their dependencies. The first call has Maven resolve them, and says so on
// progress, which may be nil. Processes may call it at the same time.
func FetchJars(ctx context.Context, name string, artifacts []Artifact, progress io.Writer) (string, error) {
	dir, err := fetchJars(ctx, name, pomOf(artifacts), cmp.Or(progress, io.Discard))
	if err != nil {
		return "", fmt.Errorf("fetch %s: %w", name, err)
	}
	return dir, nil
}

func fetchJars(ctx context.Context, name string, pom []byte, progress io.Writer) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(pom) // so that a changed list is fetched anew
	dir := filepath.Join(cache, "headroom", "jars", fmt.Sprintf("%s-%x", name, digest[:4]))
	if exists(dir) {
		return dir, nil
	}
	if err := requirePrograms("mvn"); err != nil {
		return "", err
	}
	if _, err := findJava(ctx); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}

	_, _ = fmt.Fprintf(progress, "fetching %s with Maven; this happens once, and can take a few minutes\n", name)
	// One lock for all, because Maven's own repository is not safe for two writers.
	lock := flock.New(filepath.Join(filepath.Dir(dir), "lock"))
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return "", fmt.Errorf("wait for another fetch: %w", err)
	}
	defer lock.Close() //nolint:errcheck // Nothing was written to it.
	if exists(dir) {
		return dir, nil
	}

	work := dir + ".partial"
	if err := os.RemoveAll(work); err != nil {
		return "", err
	}
	if err := writeFile(filepath.Join(work, "pom.xml"), string(pom)); err != nil {
		return "", err
	}
	err = run(ctx, process.Spec{
		Name: "Maven", Path: "mvn", Dir: work, LogFile: filepath.Join(work, "maven.log"),
		Args: []string{"--batch-mode", copyGoal, "-DincludeScope=runtime", "-DoutputDirectory=jars"},
	}, func(elapsed time.Duration) {
		_, _ = fmt.Fprintf(progress, "still fetching %s (%v)\n", name, elapsed)
	})
	if err != nil {
		return "", err
	}
	if err := os.Rename(filepath.Join(work, "jars"), dir); err != nil {
		return "", err
	}
	return dir, os.RemoveAll(work)
}

func pomOf(artifacts []Artifact) []byte {
	pom := []byte("<project><modelVersion>4.0.0</modelVersion><groupId>headroom</groupId><artifactId>jars</artifactId>" +
		"<version>1</version><packaging>pom</packaging><dependencies>\n")
	for _, a := range artifacts {
		pom = fmt.Appendf(pom, "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>",
			escapeXML(a.Group), escapeXML(a.ID), escapeXML(a.Version))
		if a.Without != "" {
			pom = fmt.Appendf(pom, "<exclusions><exclusion><groupId>*</groupId><artifactId>%s</artifactId></exclusion></exclusions>",
				escapeXML(a.Without))
		}
		pom = append(pom, "</dependency>\n"...)
	}
	return append(pom, "</dependencies></project>\n"...)
}
