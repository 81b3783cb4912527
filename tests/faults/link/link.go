// Package link is a TCP proxy on loopback, which a test can break.
package link

import (
	"bytes"
	"context"
	"net"
	"sync"
	"testing"
	"time"
)

// Fault is what a link does to its traffic. The zero value is nothing.
type Fault struct {
	// Reset closes every connection, and Silent swallows what is sent.
	Reset, Silent bool
	// Delay holds up each read's worth of data. It arrives even if its sender has given up.
	Delay time.Duration
}

// Link leads to one server. It is safe for concurrent use.
type Link struct {
	listener net.Listener
	server   string

	mu    sync.Mutex
	fault Fault
	// open ends when the present connections must.
	open   context.Context
	cut    context.CancelFunc
	posted chan struct{}
}

// To returns a link to a host:port. It lasts as long as the test.
func To(tb testing.TB, server string) *Link {
	tb.Helper()
	listener, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	l := &Link{listener: listener, server: server, posted: make(chan struct{})}
	l.open, l.cut = context.WithCancel(context.Background())
	tb.Cleanup(func() {
		_ = listener.Close()
		l.Set(Fault{Reset: true})
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go l.serve(client)
		}
	}()
	return l
}

// Address is the host:port for clients.
func (l *Link) Address() string { return l.listener.Addr().String() }

// Set replaces the link's fault.
func (l *Link) Set(fault Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// A stream that has lost bytes must not go on.
	if fault.Reset || l.fault.Silent {
		l.cut()
		l.open, l.cut = context.WithCancel(context.Background())
	}
	l.fault = fault
}

// Posted is closed once the next HTTP POST has been passed on.
func (l *Link) Posted() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.posted
}

func (l *Link) state() (context.Context, Fault) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.open, l.fault
}

func (l *Link) serve(client net.Conn) {
	defer client.Close()
	open, fault := l.state()
	if fault.Reset {
		return
	}
	server, err := new(net.Dialer).DialContext(open, "tcp", l.server)
	if err != nil {
		return
	}
	defer server.Close()
	ended := make(chan struct{}, 2)
	go func() { l.pump(open, server, client); ended <- struct{}{} }()
	go func() { l.pump(open, client, server); ended <- struct{}{} }()
	select {
	case <-ended:
	case <-open.Done():
	}
}

func (l *Link) pump(open context.Context, to, from net.Conn) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		_, fault := l.state()
		if fault.Silent {
			continue
		}
		if time.Sleep(fault.Delay); open.Err() != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
		if bytes.HasPrefix(buffer[:n], []byte("POST ")) {
			l.mu.Lock()
			close(l.posted)
			l.posted = make(chan struct{})
			l.mu.Unlock()
		}
	}
}
