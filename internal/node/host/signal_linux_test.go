package host_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/tests/tinynode"
)

var (
	check = tinynode.Check
	first = host.ContainerRef{ID: "container_1700000000000_0001_01_000002", App: tinynode.App}
)

func eachLayout(t *testing.T, test func(*testing.T, *tinynode.Node, tinynode.Layout, *host.Containers)) {
	for _, layout := range tinynode.Layouts {
		t.Run(string(layout), func(t *testing.T) {
			node := tinynode.New(t, 256)
			test(t, node, layout, node.Containers(node.LocalDirs, node.Hierarchy))
		})
	}
}

func withAndWithoutPIDFDs(t *testing.T, test func(*testing.T)) {
	t.Run("with pidfds", test)
	t.Run("without", func(t *testing.T) {
		host.WithoutPIDFDs(t)
		test(t)
	})
}

func TestAsRootKillReachesChildrenForkedMeanwhile(t *testing.T) {
	withAndWithoutPIDFDs(t, func(t *testing.T) {
		eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout, containers *host.Containers) {
			running := func() int { return len(node.PIDs()) }
			for range 3 {
				c := node.Container(layout).Do("breed")
				tinynode.Eventually(t, "children", func() bool { return running() > 4 })
				signal(t, containers, c.Ref(), syscall.SIGKILL)
				tinynode.Eventually(t, "the last child to end", func() bool { return running() == 0 })
			}
		})
	})
}

func TestAsRootFindAndSignalOnlyTheOneNamed(t *testing.T) {
	node := tinynode.New(t, 256)
	byCgroup, byPIDFile, daemon := node.Container(tinynode.ByCgroup), node.Container(tinynode.ByPIDFile), node.Daemon()
	for _, junk := range []string{"container_tokens", "container_1_2_3", "container_e_1_x_3_4"} {
		check(t, os.Mkdir(filepath.Join(node.LocalDirs[0], "nmPrivate", tinynode.App, junk), 0o700))
	}
	containers := node.Containers(append(node.LocalDirs, "/no/such/disk"), node.Hierarchy)
	if found, err := containers.Find(); err != nil || !slices.Equal(found, []host.ContainerRef{byCgroup.Ref(), byPIDFile.Ref()}) {
		t.Fatalf("Find() = %v, %v", found, err)
	}
	signal(t, containers, byCgroup.Ref(), syscall.SIGTERM)
	byCgroup.Wait()
	byPIDFile.Do("ping")

	// YARN removes the pid file before the processes have ended.
	containers.Read([]host.ContainerRef{byPIDFile.Ref()})
	check(t, os.RemoveAll(node.LocalDirs[0]+"/nmPrivate"))
	if found, _ := containers.Find(); !slices.Contains(found, byPIDFile.Ref()) {
		t.Errorf("Find() = %v without the pid file", found)
	}
	signal(t, containers, byPIDFile.Ref(), syscall.SIGKILL)
	byPIDFile.Wait()
	daemon.Do("ping")
}

func TestPIDFileMustBeOfItsProcess(t *testing.T) {
	for name, test := range map[string]struct {
		written     time.Duration // after the process started
		inDirectory bool
		want        bool
	}{
		"it was written as the process started":         {0, false, true},
		"the process is younger, and was given its pid": {-30 * time.Second, false, false},
		"the process is older, in another namespace":    {time.Hour, false, false},
		"the clock was stepped, but the directory fits": {-30 * time.Second, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			p := tinynode.Start(t, absolute(t), func(cmd *exec.Cmd) {
				if cmd.Dir = dir; test.inDirectory {
					cmd.Dir = filepath.Join(dir, first.ID)
					check(t, os.Mkdir(cmd.Dir, 0o700))
				}
			})
			written := time.Now().Add(test.written)
			check(t, os.Chtimes(tinynode.WritePIDFile(t, dir, first.ID, p.PID()), written, written))
			containers, before := wholeHost(t).Containers([]string{dir}, ""), score(t, p.PID())

			doubtful := containers.Read([]host.ContainerRef{first})[0].Doubtful
			_ = containers.SetOOMScore(first, 777)
			if scored := score(t, p.PID()) != before; scored != test.want || doubtful == test.want {
				t.Errorf("scored = %v and Doubtful = %v", scored, doubtful)
			}
			if _, err := containers.Signal(first, syscall.SIGKILL); (err == nil) != test.want || p.Alive() == test.want {
				t.Errorf("Signal() = %v, and alive = %v", err, p.Alive())
			}
		})
	}
}

func TestAsRootPreferWritesOnlyWhatHasChanged(t *testing.T) {
	eachLayout(t, func(t *testing.T, node *tinynode.Node, layout tinynode.Layout, containers *host.Containers) {
		c := node.Container(layout)
		prefer := func(value int, want string) {
			t.Helper()
			containers.Read([]host.ContainerRef{c.Ref()})
			check(t, containers.SetOOMScore(c.Ref(), value))
			if got := score(t, c.PID()); got != want {
				t.Errorf("score = %s, want %s", got, want)
			}
		}
		prefer(900, "900")
		check(t, os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", c.PID()), []byte("950"), 0))
		prefer(900, "950")
		prefer(800, "800")

		c.Remove()
		if err := containers.Read([]host.ContainerRef{c.Ref()})[0].Err; !errors.Is(err, host.ErrNoProcess) {
			t.Fatal(err)
		}
		check(t, containers.SetOOMScore(c.Ref(), 700))
	})
}

func signal(t *testing.T, containers *host.Containers, ref host.ContainerRef, sig syscall.Signal) {
	t.Helper()
	before := time.Now()
	if sent, err := containers.Signal(ref, sig); err != nil || sent.Before(before) {
		t.Fatalf("Signal() = %v, %v", sent, err)
	}
}

func score(t *testing.T, pid int) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid))
	check(t, err)
	return strings.TrimSpace(string(text))
}

func absolute(t *testing.T) string {
	program, err := os.Executable()
	check(t, err)
	return program
}

func wholeHost(t *testing.T) *host.Node {
	node, err := host.Open(host.Options{})
	check(t, err)
	return node
}
