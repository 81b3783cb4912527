// Package kube runs a real Kubernetes control plane on loopback, with RBAC and Pod
// Security admission. A pod is admitted and stored, and runs only on a [StandInKubelet].
package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const startTimeout = 3 * time.Minute

// What Start and StartControllers need on PATH.
var (
	Programs           = []string{"etcd", "kube-apiserver", "kubectl"}
	ControllerPrograms = []string{"kube-scheduler", "kube-controller-manager"}
)

// Server is a running etcd and kube-apiserver.
type Server struct {
	URL string
	// Kubeconfig is the file of a user who may do anything.
	Kubeconfig string

	dir       string
	token     string
	client    *http.Client
	processes []*process.Process
}

// Start starts a server with its files and logs in dir, and waits until it is ready.
// Until StartControllers, a namespace has only the service accounts that are made in it.
func Start(ctx context.Context, dir string) (*Server, error) {
	s := &Server{dir: dir}
	if err := s.start(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("start Kubernetes: %w", err)
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) error {
	ports, err := process.FreePorts(3)
	if err != nil {
		return err
	}
	etcd, peers := "http://127.0.0.1:"+strconv.Itoa(ports[0]), "http://127.0.0.1:"+strconv.Itoa(ports[1])
	s.URL = "https://127.0.0.1:" + strconv.Itoa(ports[2])
	if err := errors.Join(os.MkdirAll(s.dir, 0o700), s.writeCredentials()); err != nil {
		return err
	}
	if err := s.run("etcd", "--data-dir="+s.file("etcd"), "--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers); err != nil {
		return err
	}
	if err := s.run("kube-apiserver", "--etcd-servers="+etcd, "--cert-dir="+s.dir,
		"--bind-address=127.0.0.1", "--secure-port="+strconv.Itoa(ports[2]),
		// An endpoint may not be on loopback, so the server must not publish its own.
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--authorization-mode=RBAC", "--enable-admission-plugins=PodSecurity", "--token-auth-file="+s.file(tokensFile),
		// The cache needs etcd 3.4.31 or later; with an older one, watches time out.
		"--watch-cache=false",
		// As on most clusters, so that Pod Security is what refuses a privileged pod.
		"--allow-privileged", "--service-account-issuer="+s.URL,
		"--service-account-key-file="+s.file(signingKeyFile), "--service-account-signing-key-file="+s.file(signingKeyFile),
	); err != nil {
		return err
	}
	// Readiness does not wait for the default namespace.
	if err := s.await(ctx, "/api/v1/namespaces/default"); err != nil {
		return err
	}
	return s.await(ctx, "/readyz")
}

// StartControllers adds a real kube-scheduler, and the real controllers of service accounts
// and resource quotas. It needs ControllerPrograms.
func (s *Server) StartControllers(ctx context.Context) error {
	common := []string{"--kubeconfig=" + s.Kubeconfig, "--secure-port=0", "--leader-elect=false"}
	if err := errors.Join(
		s.run("kube-scheduler", common...),
		s.run("kube-controller-manager", append(common, "--controllers=serviceaccount,resourcequota")...),
	); err != nil {
		return err
	}
	return s.await(ctx, "/api/v1/namespaces/default/serviceaccounts/default")
}

func (s *Server) run(program string, args ...string) error {
	p, err := process.Start(process.Spec{Name: program, Path: program, Args: args, Dir: s.dir, LogFile: s.file(program + ".log")})
	if err == nil {
		s.processes = append(s.processes, p)
	}
	return err
}

// await waits until a path of the API answers.
func (s *Server) await(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := s.Get(ctx, path, nil)
		if err == nil {
			return nil
		}
		for _, p := range s.processes {
			select {
			case <-p.Done():
				return p.Explain(errors.New("ended while starting"))
			default:
			}
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting: %w; the servers' logs are in %s", err, s.dir)
		}
	}
}

// Kubectl runs kubectl as the user who may do anything, and returns its standard output.
// If it fails, the error quotes its standard error. Warnings are there too, so a caller
// who cares for them passes --warnings-as-errors.
func (s *Server) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	own := []string{"--kubeconfig=" + s.Kubeconfig, "--cache-dir=" + s.file("kubectl-cache")}
	cmd := exec.CommandContext(ctx, "kubectl", append(own, args...)...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), err
}

// Close ends the servers at once.
func (s *Server) Close() {
	for _, p := range slices.Backward(s.processes) {
		p.Kill()
	}
}

func (s *Server) file(name string) string { return filepath.Join(s.dir, name) }
