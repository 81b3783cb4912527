package stack

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

// Daemon is a program of the stack. It can be started again after it has ended.
type Daemon struct {
	*process.Process
	// Env is added to the next start's environment.
	Env []string

	stack *Stack
	spec  process.Spec
	up    func() bool
	port  int
}

func (s *Stack) daemon(name, path string, up func() bool, args ...string) *Daemon {
	tb := s.TB
	d := &Daemon{stack: s, up: up, spec: process.Spec{Name: name, Path: path, Args: args, LogFile: filepath.Join(s.Dir, name+".log")}}
	tb.Cleanup(func() {
		if d.Process != nil {
			d.Kill()
		}
		if tb.Failed() {
			log := d.Log()
			tb.Logf("the end of the %s's log:\n%s", name, log[max(0, len(log)-6000):])
		}
	})
	return d
}

// Start starts the daemon, and waits until it is up.
func (d *Daemon) Start() {
	d.stack.TB.Helper()
	spec := d.spec
	spec.Env = append(d.stack.Env(), d.Env...)
	d.Process = Must(process.Start(spec))(d.stack.TB)
	d.stack.Eventually("the "+spec.Name+" is up", d.up)
}

// Log returns all that the daemon has printed.
func (d *Daemon) Log() string {
	data, _ := os.ReadFile(d.spec.LogFile) // there is none before the first start
	return string(data)
}

// Get requests a path of the daemon. The status is 0 if it does not answer.
func (d *Daemon) Get(path string) (status int, body string) {
	request, err := http.NewRequestWithContext(d.stack.TB.Context(), http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", d.port, path), http.NoBody)
	Check(d.stack.TB, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(data)
}

// Ready reports whether /readyz passes.
func (d *Daemon) Ready() bool {
	status, _ := d.Get("/readyz")
	return status == http.StatusOK
}

// Healthy reports whether /healthz passes.
func (d *Daemon) Healthy() bool {
	status, _ := d.Get("/healthz")
	return status == http.StatusOK
}
