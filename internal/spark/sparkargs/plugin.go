package sparkargs

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire/sparkwire"
)

// The plugin's names.
const (
	PluginJar   = "headroom-spark.jar"
	PluginClass = "headroom.spark.MemoryRetryPlugin"
)

// JarSource tells whoever lacks the jar, as after `go install`, where to get it.
const JarSource = "it comes with Headroom's packages and archives, and `make plugin` builds it from the source"

// InstalledJar is where the packages and archives have the jar: beside this program.
func InstalledJar() string {
	self, _ := os.Executable() // without it, the working directory is tried
	return filepath.Join(filepath.Dir(self), PluginJar)
}

// Jar is the plugin's jar as Spark is to be given it: an absolute path, or a URI.
type Jar string

// FindJar checks a path or a URI. Spark fails a job whose plugin it cannot load,
// so a file must hold the plugin. What a URI names cannot be checked from here.
func FindJar(location string) (Jar, error) {
	if u, err := url.Parse(location); err == nil && u.Scheme == "file" {
		location = u.Path
	} else if err == nil && u.Scheme != "" {
		return Jar(location), nil
	}
	file, err := filepath.Abs(location)
	if err != nil {
		return "", err
	}
	if strings.ContainsAny(file, `,#*?[]{}\`) {
		return "", fmt.Errorf("%s would be a list or a pattern to Spark", file)
	}
	archive, err := zip.OpenReader(file)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", file, err)
	}
	defer archive.Close()
	if _, err := fs.Stat(archive, strings.ReplaceAll(PluginClass, ".", "/")+".class"); err != nil {
		return "", fmt.Errorf("%s does not hold %s", file, PluginClass)
	}
	return Jar(file), nil
}

// Reaches reports whether a jar would get to the job's driver. YARN uploads a local
// file. Kubernetes does so only if it is told where to, and a standalone master never.
func (j Job) Reaches(jar Jar) bool {
	switch scheduler := j.Scheduler(); {
	case !filepath.IsAbs(string(jar)), !j.ClusterMode(), scheduler == sparkwire.OnYARN, j.has(jar):
		return true
	case scheduler == sparkwire.OnKubernetes:
		return j.Property("spark.kubernetes.file.upload.path") != ""
	}
	// Only workers on this machine can join a master on loopback.
	host, _, err := net.SplitHostPort(strings.TrimPrefix(j.master(), "spark://"))
	return err == nil && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

// WithPlugin returns the job with the plugin after its own jars and plugins.
func (j Job) WithPlugin(jar Jar) Job {
	if !j.has(jar) {
		// --jars hides spark.jars, so it takes that along. Spark itself adds spark.yarn.dist.jars to it.
		j = j.With("--jars", strings.Join(append(j.jars(), string(jar)), ","))
	}
	if j.HasPlugin() {
		return j
	}
	return j.With("spark.plugins", strings.Join(append(list(j.Property("spark.plugins")), PluginClass), ","))
}

// HasPlugin reports whether the job loads the plugin.
func (j Job) HasPlugin() bool {
	return slices.Contains(list(j.Property("spark.plugins")+","+j.Property("spark.plugins.defaultList")), PluginClass)
}

func (j Job) jars() []string { return list(j.setting("--jars", "spark.jars", "")) }

// has reports whether the job brings a copy of its own. Spark cannot ship two jars of one name.
func (j Job) has(jar Jar) bool {
	jars := j.jars()
	if j.Scheduler() == sparkwire.OnYARN {
		jars = append(jars, list(j.Property("spark.yarn.dist.jars"))...)
	}
	return slices.ContainsFunc(jars, func(own string) bool {
		return path.Base(own) == PluginJar || path.Base(own) == path.Base(string(jar))
	})
}
