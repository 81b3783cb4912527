package hadoop

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// session is the processes of one container. YARN starts each container in a
// session of its own, so it outlives its NodeManager.
type session struct {
	leader  int
	started uint64 // of the leader, in clock ticks; tells it from a later process with its pid
}

// findContainers returns the live containers whose pid files lie under dir.
func findContainers(dir string) []session {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil
	}
	var sessions []session
	// A NodeManager may be deleting files meanwhile, so errors are expected.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || !strings.HasPrefix(entry.Name(), "container_") || filepath.Ext(path) != ".pid" {
			return nil
		}
		if s, ok := sessionOf(path, dir); ok {
			sessions = append(sessions, s)
		}
		return nil
	})
	return sessions
}

// sessionOf reads a pid file, which may be stale. The process is the container's
// only if it still works in the cluster's directory or carries the container's id.
func sessionOf(pidFile, dir string) (session, bool) {
	// A file or a process that cannot be read has gone, or is not ours, and fails the checks below.
	text, _ := os.ReadFile(pidFile)
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	proc, err := procfs.NewProc(pid)
	if err != nil || pid <= 1 {
		return session{}, false
	}
	stat, err := proc.Stat()
	if err != nil {
		return session{}, false
	}
	if cwd, _ := proc.Cwd(); !strings.HasPrefix(cwd, dir+"/") || !strings.Contains(cwd, "/appcache/") {
		env, _ := proc.Environ()
		if !slices.Contains(env, "CONTAINER_ID="+strings.TrimSuffix(filepath.Base(pidFile), ".pid")) {
			return session{}, false
		}
	}
	return session{pid, stat.Starttime}, true
}

// killSessions kills every process of the sessions, and waits until none is left.
func killSessions(sessions []session) error {
	for deadline := time.Now().Add(10 * time.Second); len(sessions) > 0; time.Sleep(10 * time.Millisecond) {
		pids, err := members(sessions)
		if err != nil || len(pids) == 0 {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the containers' processes %v survive SIGKILL", pids)
		}
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL) // The next round finds any process that survives.
		}
	}
	return nil
}

// members lists the live processes of the sessions whose id is still their own.
func members(sessions []session) ([]int, error) {
	procs, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	bySession := map[int][]int{}
	started := map[int]uint64{}
	for _, proc := range procs {
		stat, err := proc.Stat()
		if err != nil {
			continue // It has just ended.
		}
		started[proc.PID] = stat.Starttime
		if stat.State != "Z" {
			bySession[stat.Session] = append(bySession[stat.Session], proc.PID)
		}
	}
	var pids []int
	for _, s := range sessions {
		// The kernel does not reuse a leader's pid while its session has members.
		if at, alive := started[s.leader]; !alive || at == s.started {
			pids = append(pids, bySession[s.leader]...)
		}
	}
	return pids, nil
}
