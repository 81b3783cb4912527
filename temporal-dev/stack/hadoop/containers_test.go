package hadoop

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

func TestAStalePIDFileNamesNoContainer(t *testing.T) {
	prereq.Linux(t)
	dir := t.TempDir()
	bystander, err := process.Start(process.Spec{Name: "bystander", Path: "sleep", Args: []string{"600"}, Dir: dir})
	check(t, err)
	defer bystander.Kill()
	for i, pid := range []int{bystander.PID(), 1, 0, -1} {
		check(t, writeFile(filepath.Join(dir, "container_1_1_1_"+strconv.Itoa(i)+".pid"), strconv.Itoa(pid)))
	}
	if found := findContainers(dir); len(found) > 0 {
		t.Errorf("found %v", found)
	}
}

func TestAForeignDirectoryIsNotEmptied(t *testing.T) {
	dir := t.TempDir()
	precious := filepath.Join(dir, "cluster", "precious")
	check(t, writeFile(precious, ""))
	if _, err := openWorkspace(dir); err == nil || !exists(precious) {
		t.Errorf("openWorkspace gave %v, and the file exists: %v", err, exists(precious))
	}
}

func TestFetchNamesWhatIsMissing(t *testing.T) {
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "PATH"} {
		t.Setenv(variable, t.TempDir())
	}
	for version, want := range map[string]string{"": "mvn is not on PATH", "../3.4.3": "not a version"} {
		if _, err := Fetch(t.Context(), version, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("fetching %q gave %v, want %q", version, err, want)
		}
	}
}
