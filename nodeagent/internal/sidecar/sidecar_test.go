package sidecar_test

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/node/host"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/agent"
	"github.com/headroom-scheduler/headroom/nodeagent/internal/sidecar"
	"github.com/headroom-scheduler/headroom/tests/prereq"
)

func newConfig(t *testing.T) config.Config {
	cfg := config.Default()
	cfg.StateDir = t.TempDir()
	cfg.Sidecar.Socket = filepath.Join(cfg.StateDir, "s")
	return cfg
}

func open(cfg config.Config) *sidecar.Pod { return sidecar.Open(cfg, slog.New(slog.DiscardHandler)) }

func api(pod *sidecar.Pod) sidecar.API {
	return sidecar.API{Pod: pod, Agent: func() *agent.Agent { return nil }, NoNodeManager: func() bool { return false }}
}

func TestBadRequestsLeaveTheLastGoodLimits(t *testing.T) {
	prereq.Linux(t)
	cfg := newConfig(t)
	stop, err := api(open(cfg)).Serve(t.Context())
	require.NoError(t, err)
	defer stop()
	client := http.Client{Transport: &http.Transport{Dial: func(string, string) (net.Conn, error) { return new(net.Dialer).Dial("unix", cfg.Sidecar.Socket) }}}

	for _, c := range []struct {
		route, body string
		want        int
	}{
		{"PUT /v1/limits", "{\r\n \"memory_mb\": 8192, \"cpus\": 1.5}\r\n", 200},
		{"PUT /v1/limits", ``, 400},
		{"PUT /v1/limits", `null`, 400},
		{"PUT /v1/limits", `{"cpus": 2}`, 400},
		{"PUT /v1/limits", `{"memory_mb": 8}`, 400},
		{"PUT /v1/limits", `{"memory_mb": 8589934592}`, 400},
		{"PUT /v1/limits", `{"memory_mb": "8Gi"}`, 400},
		{"PUT /v1/limits", `{"memory_mb": 1024, "cpus": -1}`, 400},
		{"PUT /v1/limits", `{"memory_mb": 1024, "cores": 1}`, 400},
		{"PUT /v1/limits", `{"memory_mb": 1024}{}`, 400},
		{"PUT /v1/limits", `{"memory_mb": 1024}` + strings.Repeat(" ", 5000), 413},
		{"PUT /v2/limits", `{"memory_mb": 1024}`, 404},
		{"POST /v1/drain?wait=90", ``, 400},
		{"POST /v1/drain", ``, 503},
	} {
		method, path, _ := strings.Cut(c.route, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, "http://agent"+path, strings.NewReader(c.body))
		require.NoError(t, err)
		response, err := client.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, c.want, response.StatusCode, "%s %.50s", c.route, c.body)
	}
	status, err := sidecar.Client{Socket: cfg.Sidecar.Socket}.Status(t.Context())
	require.NoError(t, err)
	require.Equal(t, sidecar.Limits{Memory: 8192, CPUs: 1.5}, status.Limits)
	require.Equal(t, status.Limits, open(cfg).Limits(), "after a restart")
}

func TestOnlyADeadSocketIsReplaced(t *testing.T) {
	cfg := newConfig(t)
	other, err := net.ListenUnix("unix", &net.UnixAddr{Name: cfg.Sidecar.Socket})
	require.NoError(t, err)
	_, err = api(open(cfg)).Serve(t.Context())
	require.ErrorContains(t, err, "another process")

	other.SetUnlinkOnClose(false)
	require.NoError(t, other.Close())
	_, err = sidecar.Client{Socket: cfg.Sidecar.Socket}.Status(t.Context())
	require.ErrorIs(t, err, sidecar.ErrNoAgent)
	stop, err := api(open(cfg)).Serve(t.Context())
	require.NoError(t, err)
	stop()

	cfg.Sidecar.Socket += ".txt"
	require.NoError(t, os.WriteFile(cfg.Sidecar.Socket, []byte("mine"), 0o644))
	_, err = api(open(cfg)).Serve(t.Context())
	require.Error(t, err)
	require.FileExists(t, cfg.Sidecar.Socket)
}

type cgroup struct {
	memory  wire.MiB
	limited bool
}

func (c *cgroup) Limited() bool { return c.limited }
func (c *cgroup) Read() (host.Reading, error) {
	return host.Reading{Memory: c.memory, CPUs: 8}, nil
}

func TestTheTightestLimitCountsLessTheMargin(t *testing.T) {
	cfg := newConfig(t)
	cfg.Sidecar.LimitsDir, cfg.Sidecar.Margin = t.TempDir(), 0.25
	kernel := &cgroup{memory: 64_000}
	node := sidecar.Node{Cgroup: kernel, Pod: open(cfg)}
	expect := func(memory wire.MiB, cpus float64) {
		t.Helper()
		got, err := node.Read()
		require.NoError(t, err)
		require.Equal(t, host.Reading{Memory: memory, CPUs: cpus}, got)
	}
	downward := func(memory, cpu string) {
		require.NoError(t, errors.Join(
			os.WriteFile(filepath.Join(cfg.Sidecar.LimitsDir, "memory_bytes"), []byte(memory), 0o644),
			os.WriteFile(filepath.Join(cfg.Sidecar.LimitsDir, "cpu_millis"), []byte(cpu), 0o644)))
	}

	_, err := node.Read()
	require.ErrorContains(t, err, "no memory limit", "the machine's size is not the pod's")
	*kernel = cgroup{16_000, true}
	expect(12_000, 8)
	downward("\ufeff8589934592\r\n", "2500")
	expect(6144, 2.5)
	for _, bad := range []string{"", "8Gi", "8192", "-1"} {
		downward(bad, "1000")
		expect(6144, 2.5)
	}
	require.NoError(t, node.Pod.Set(sidecar.Limits{Memory: 4000}))
	expect(3000, 2.5)
	kernel.memory = 2000
	expect(1500, 2.5)
}
