package yarn

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/yarn/kerberos"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// props formats name=value pairs as properties.
func props(pairs ...string) string {
	var b strings.Builder
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		b.WriteString("<property><name>" + name + "</name><value>" + value + "</value></property>\n")
	}
	return b.String()
}

func conf(body string) string {
	return `<configuration xmlns:xi="http://www.w3.org/2001/XInclude">` + body + "</configuration>"
}

func loadFiles(t *testing.T, files map[string]string) (Site, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return LoadSite(dir)
}

func siteOf(t *testing.T, pairs ...string) Site {
	t.Helper()
	site, err := loadFiles(t, map[string]string{"yarn-site.xml": conf(props(pairs...))})
	check(t, err)
	return site
}

func TestDefaults(t *testing.T) {
	site, err := LoadSite("")
	check(t, err)
	equal(t, "ResourceManagers", site.ResourceManagers(), nil)
	equal(t, "NodeManager", site.NodeManager(), "http://127.0.0.1:8042")
	equal(t, "hierarchy", site.CgroupHierarchy(), "/hadoop-yarn")
	baseline, err := site.Baseline()
	check(t, err)
	equal(t, "baseline", baseline, size(8192, 8))
	scheduler, err := site.Scheduler()
	check(t, err)
	equal(t, "scheduler", scheduler, Scheduler{Minimum: size(1024, 1), Maximum: size(8192, 4)})
	equal(t, "local dirs", siteOf(t, "hadoop.tmp.dir=/scratch").LocalDirs(), []string{"/scratch/nm-local-dir"})
}

func TestAddresses(t *testing.T) {
	const rm, nm = "yarn.resourcemanager.", "yarn.nodemanager."
	for name, test := range map[string]struct {
		pairs []string
		rms   []string
		nm    string
	}{
		"hostnames": {
			[]string{rm + "hostname=rm", nm + "hostname=node"},
			[]string{"http://rm:8088"}, "http://node:8042",
		},
		"wildcards keep their port": {
			[]string{rm + "address=rm:8032", rm + "webapp.address=0.0.0.0:1", nm + "webapp.address=${yarn.nodemanager.hostname}:2"},
			[]string{"http://rm:1"}, "http://127.0.0.1:2",
		},
		"high availability": {
			[]string{rm + "ha.enabled=true", rm + "ha.rm-ids=a, b", rm + "hostname.a=one", rm + "webapp.address.b=[::1]:9"},
			[]string{"http://one:8088", "http://[::1]:9"}, "http://127.0.0.1:8042",
		},
		"https": {
			[]string{"yarn.http.policy=HTTPS_ONLY", rm + "hostname=rm", rm + "webapp.address=rm:1"},
			[]string{"https://rm:8090"}, "https://" + kerberos.LocalHost() + ":8044",
		},
		"a principal has the machine's name, and not loopback's": {
			[]string{"hadoop.http.authentication.type=kerberos", nm + "hostname=node", nm + "webapp.address=0.0.0.0:2"},
			nil, "http://node:2",
		},
	} {
		site := siteOf(t, test.pairs...)
		equal(t, name, site.ResourceManagers(), test.rms)
		equal(t, name, site.NodeManager(), test.nm)
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("DISK", "/disk")
	t.Setenv("EMPTY", "")
	for value, want := range map[string]string{
		"${a}/x": "/disk/x", "${${name}}": "/disk", "${missing}": "${missing}", "${loop}": "${loop}",
		"${env.EMPTY:-/b-c}": "/b-c", "/${env.EMPTY-b}": "/", "${env.HEADROOM_UNSET-/b}": "/b",
	} {
		site := siteOf(t, keyCgroupHierarchy+"="+value, "a=${env.DISK}", "name=a", "loop=${loop}")
		equal(t, value, site.CgroupHierarchy(), want)
	}
	if got := siteOf(t, keyCgroupHierarchy+"=${a}", "a=${a}${a}${a}").CgroupHierarchy(); len(got) > maxValueSize {
		t.Errorf("a value that refers to itself grew to %d bytes", len(got))
	}
}

func TestFiles(t *testing.T) {
	const include = `<xi:include href="more.xml"/>`
	dirs := func(value string) string { return props(keyLocalDirs + "=" + value) }
	for name, files := range map[string]map[string]string{
		"URIs and white space": {"yarn-site.xml": conf(dirs("\n file:///a ,\n"))},
		"BOM and CRLF":         {"yarn-site.xml": "\ufeff<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\r\n" + conf("\r\n"+dirs("/a\r\n"))},
		"attributes":           {"yarn-site.xml": conf(`<property name="` + keyLocalDirs + `" value="/a"/>`)},
		"yarn-site wins":       {"core-site.xml": conf(dirs("/b")), "yarn-site.xml": conf(dirs("/a"))},
		"final wins": {
			"core-site.xml": conf(strings.Replace(dirs("/a"), "</value>", "</value><final>true</final>", 1)),
			"yarn-site.xml": conf(dirs("/b")),
		},
		"an include wins over what precedes it": {"yarn-site.xml": conf(dirs("/b") + include), "more.xml": conf(dirs("/a"))},
		"and loses to what follows":             {"yarn-site.xml": conf(include + dirs("/a")), "more.xml": conf(dirs("/b"))},
		"fallback":                              {"yarn-site.xml": conf(`<xi:include href="more.xml"><xi:fallback>` + dirs("/a") + `</xi:fallback></xi:include>`)},
	} {
		site, err := loadFiles(t, files)
		check(t, err)
		equal(t, name, site.LocalDirs(), []string{"/a"})
	}

	for content, want := range map[string]string{
		"<configuration>\n<property>":              "yarn-site.xml is not a Hadoop configuration file: XML syntax error on line 2",
		conf(include):                              "more.xml",
		conf(`<xi:include href="yarn-site.xml"/>`): "includes itself",
		conf(`<xi:include href="hdfs:///a.xml"/>`): "only local files",
		conf(strings.Repeat(" ", maxFileSize)):     "limit of 4 MiB",
	} {
		_, err := loadFiles(t, map[string]string{"yarn-site.xml": content})
		wantError(t, err, want)
	}
	_, err := LoadSite(filepath.Join(t.TempDir(), "absent"))
	wantError(t, err, "HADOOP_CONF_DIR")
}

func TestBaseline(t *testing.T) {
	const (
		memory = "yarn.nodemanager.resource.memory-mb="
		vcores = "yarn.nodemanager.resource.cpu-vcores="
		detect = "yarn.nodemanager.resource.detect-hardware-capabilities=true"
	)
	for want, site := range map[wire.Size]Site{
		size(8192, 48):  siteOf(t, memory+"-1", vcores+"48"),
		size(65536, 16): siteOf(t, memory+"65536", vcores+"16", detect),
	} {
		got, err := site.Baseline()
		check(t, err)
		equal(t, "baseline", got, want)
	}
	if _, err := siteOf(t, memory+"65536", detect).Baseline(); !errors.Is(err, ErrBaselineDetected) {
		t.Errorf("detected vcores gave %v", err)
	}
	_, err := siteOf(t, memory+"64g").Baseline()
	wantError(t, err, "without a unit")
	_, err = siteOf(t, "yarn.nodemanager.resource-type.memory-mb=64Gi").Baseline()
	wantError(t, err, "state the baseline")
}

func TestResourceTypesOverrideTheAllocationBounds(t *testing.T) {
	site, err := loadFiles(t, map[string]string{
		"yarn-site.xml":      conf(props("yarn.scheduler.maximum-allocation-mb=2048", "yarn.scheduler.maximum-allocation-vcores=2")),
		"resource-types.xml": conf(props("yarn.resource-types.memory-mb.maximum-allocation=4096")),
	})
	check(t, err)
	scheduler, err := site.Scheduler()
	check(t, err)
	equal(t, "maximum", scheduler.Maximum, size(4096, 2))
}

func TestDiskCutoff(t *testing.T) {
	for value, want := range map[string]float64{"": 0.9, "98.5": 0.985, "95f": 0.95, "120": 1, "-1": 0, "most": 0.9, "NaN": 0.9} {
		equal(t, value, siteOf(t, "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage="+value).DiskCutoff(), want)
	}
}
