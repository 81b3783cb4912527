package faults

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/tests/faults/check"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// writer is a process that keeps an audit log.
type writer struct{ name, audit, log string }

func (r *rig) writers() []writer {
	writers := []writer{
		{"agent", audit.Path(r.agentDir, audit.Agent), filepath.Join(r.Dir, "agent.log")},
		{"worker", audit.Path(r.StateDir(), audit.Worker), filepath.Join(r.Dir, "worker.log")},
	}
	for _, dir := range r.rivals {
		writers = append(writers, writer{filepath.Base(dir), audit.Path(dir, audit.Agent), filepath.Join(dir, "agent.log")})
	}
	return writers
}

// gather adds Headroom's and YARN's records to the suite's own.
func (r *rig) gather() check.Evidence {
	e := r.evidence
	e.To = time.Now()
	for _, w := range r.writers() {
		e.ReadAudit(r.read(w.audit), r.read(w.log))
	}
	e.Unskew(steps)
	stack.Check(r.TB, e.ReadYARN(r.read(r.YARN.ResourceManager.LogFile()), r.read(r.NodeManager.LogFile())))
	return e
}

// read returns nothing for a file that was never written, as by an agent that refused to start.
func (r *rig) read(path string) string {
	data, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		stack.Check(r.TB, err)
	}
	return string(data)
}

// keep saves the evidence and the logs from the test's end, and returns where.
func (r *rig) keep(name string, e check.Evidence) string {
	dir := filepath.Join(stack.Root(r.TB), "bin", "faults", name)
	stack.Check(r.TB, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)))
	files := map[string]string{
		"evidence.json":       string(stack.Must(json.Marshal(e))(r.TB)),
		"resourcemanager.log": r.read(r.YARN.ResourceManager.LogFile()),
		"nodemanager.log":     r.read(r.NodeManager.LogFile()),
	}
	for _, w := range r.writers() {
		files[w.name+".log"], files["audit-"+w.name+".jsonl"] = r.read(w.log), r.read(w.audit)
	}
	for name, text := range files {
		stack.Check(r.TB, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}
