// Package redisserver runs a Redis on loopback that keeps nothing on disk: the real
// one if it is installed, and else an embedded stand-in.
package redisserver

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/headroom-scheduler/headroom/temporal-dev/stack/process"
)

const startTimeout = 20 * time.Second

// Server is a running Redis.
type Server struct {
	URL      string
	Embedded bool
	// PID is zero if it is embedded.
	PID int
	// Kill ends it at once, and its data with it.
	Kill func()
}

// Start starts a Redis, and waits until it listens. Its log goes into dir.
func Start(ctx context.Context, dir string, port int) (*Server, error) {
	address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
	s := &Server{URL: "redis://" + address + "/0"}
	var err error
	if _, lookErr := exec.LookPath("redis-server"); lookErr == nil {
		err = s.startReal(ctx, dir, address, "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--save", "", "--appendonly", "no")
	} else {
		s.Embedded = true
		s.Kill, err = startEmbedded(address)
	}
	if err != nil {
		return nil, fmt.Errorf("start Redis on %s: %w", address, err)
	}
	return s, nil
}

func (s *Server) startReal(ctx context.Context, dir, address string, args ...string) error {
	p, err := process.Start(process.Spec{
		Name: "redis-server", Path: "redis-server", Dir: dir, LogFile: filepath.Join(dir, "redis.log"), Args: args,
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			s.PID, s.Kill = p.PID(), p.Kill
			return conn.Close()
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-p.Done():
		case <-ctx.Done():
		}
		p.Kill()
		return p.Explain(err)
	}
}

func startEmbedded(address string) (kill func(), err error) {
	server := miniredis.NewMiniRedis()
	if err := server.StartAddr(address); err != nil {
		return nil, err
	}
	// Left alone, its keys never expire, and a dead agent would look alive for ever.
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-ticks:
				server.FastForward(time.Second)
			case <-ctx.Done():
				return
			}
		}
	}()
	return func() { stop(); server.Close() }, nil
}
