package sidecar

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"slices"
	"time"
)

// caller is what the kernel says of the process at the other end.
type caller struct {
	uid uint32
	err error
}

type callerKey struct{}

func callerOf(r *http.Request) caller {
	if c, ok := r.Context().Value(callerKey{}).(caller); ok {
		return c
	}
	return caller{err: errors.New("it did not come through the socket")}
}

// Serve serves the API on the pod's socket until stop is called.
func (api API) Serve(ctx context.Context) (stop func(), err error) {
	listener, err := listen(ctx, api.Pod.Socket)
	if err != nil {
		return nil, fmt.Errorf("serve the sidecar's socket: %w; sidecar.socket must lie in a volume that this user may write", err)
	}
	server := &http.Server{
		Handler:           admit(append([]uint32{0, uint32(os.Geteuid())}, api.Pod.UIDs...), api.routes()),
		ReadHeaderTimeout: bodyTimeout, IdleTimeout: time.Minute, MaxHeaderBytes: maxBody,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			uid, err := peerUID(conn)
			return context.WithValue(ctx, callerKey{}, caller{uid, err})
		},
	}
	go func() { _ = server.Serve(listener) }() // it returns only once it is closed
	return func() { _ = server.Close() }, nil  // the process is ending, and the next one replaces the socket
}

// listen replaces a socket that a dead agent has left, and nothing else.
func listen(ctx context.Context, path string) (net.Listener, error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if conn, err := new(net.Dialer).DialContext(ctx, "unix", path); err == nil {
			return nil, errors.Join(fmt.Errorf("another process serves %s", path), conn.Close())
		}
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return nil, err
	}
	// Anyone may connect, and so gets an answer that says why it is refused.
	if err := os.Chmod(path, 0o666); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

func admit(uids []uint32, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch c := callerOf(r); {
		case c.err != nil:
			refuse(w, http.StatusForbidden, fmt.Errorf("cannot tell who calls: %w", c.err))
		case !slices.Contains(uids, c.uid):
			refuse(w, http.StatusForbidden, fmt.Errorf("uid %d may not call; add it to sidecar.uids", c.uid))
		default:
			next.ServeHTTP(w, r)
		}
	})
}
