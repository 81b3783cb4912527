package sidecar

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"
)

// ErrNoAgent means that nothing serves the socket.
var ErrNoAgent = errors.New("no agent answers")

// Client calls the agent that serves a socket.
type Client struct{ Socket string }

// Status asks for the node's sizes.
func (c Client) Status(ctx context.Context) (Status, error) {
	status, _, err := c.call(ctx, http.MethodGet, "/v1/status", nil)
	return status, err
}

// Limit states the pod's limits.
func (c Client) Limit(ctx context.Context, limits Limits) (Status, error) {
	body, err := json.Marshal(limits)
	if err != nil {
		return Status{}, err
	}
	status, _, err := c.call(ctx, http.MethodPut, "/v1/limits", body)
	return status, err
}

// Drain closes the node, and waits a while for it to be empty.
func (c Client) Drain(ctx context.Context, wait time.Duration) (status Status, empty bool, err error) {
	status, code, err := c.call(ctx, http.MethodPost, "/v1/drain?wait="+url.QueryEscape(wait.String()), nil)
	return status, code == http.StatusOK, err
}

func (c Client) call(ctx context.Context, method, route string, body []byte) (status Status, code int, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://agent"+route, bytes.NewReader(body))
	if err != nil {
		return status, 0, err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", c.Socket)
	}}
	response, err := transport.RoundTrip(request)
	if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ECONNREFUSED) {
		return status, 0, fmt.Errorf("%w at %s; check that it runs, and that both containers mount that directory", ErrNoAgent, c.Socket)
	} else if err != nil {
		return status, 0, fmt.Errorf("call the agent at %s: %w", c.Socket, err)
	}
	defer response.Body.Close()
	var reply struct {
		Status
		refusal
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return status, 0, fmt.Errorf("call the agent at %s: it answered %s: %w", c.Socket, response.Status, err)
	}
	if response.StatusCode >= http.StatusBadRequest {
		return status, response.StatusCode, errors.New("the agent refused: " + reply.Error)
	}
	return reply.Status, response.StatusCode, nil
}
