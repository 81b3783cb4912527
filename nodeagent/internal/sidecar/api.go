package sidecar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/headroom-scheduler/headroom/nodeagent/internal/agent"
)

const (
	maxBody      = 4 << 10
	bodyTimeout  = 5 * time.Second
	maxDrainWait = 24 * time.Hour
)

// Status is the answer to every request that succeeds.
type Status struct {
	Node string `json:"node"`
	// NodeManager is false while none is watched. Then only the limits are known.
	NodeManager bool   `json:"nodemanager"`
	Limits      Limits `json:"limits"`
	agent.Status
}

// refusal is the answer to every other.
type refusal struct {
	Error string `json:"error"`
}

// API is version 1 of what the socket speaks.
type API struct {
	Node string
	Pod  *Pod
	// Agent returns nil while no NodeManager is watched, and NoNodeManager reports whether none runs.
	Agent         func() *agent.Agent
	NoNodeManager func() bool
}

func (api API) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/status", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, api.status()) })
	mux.HandleFunc("PUT /v1/limits", api.limit)
	mux.HandleFunc("POST /v1/drain", api.drain)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusNotFound, errors.New("no such route; there are GET /v1/status, PUT /v1/limits and POST /v1/drain"))
	})
	return mux
}

func (api API) status() Status {
	s := Status{Node: api.Node, Limits: api.Pod.Limits()}
	if a := api.Agent(); a != nil {
		s.NodeManager, s.Status = true, a.Status()
	}
	return s
}

func (api API) limit(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout)) // a socket has deadlines
	limits, err := decodeLimits(http.MaxBytesReader(w, r.Body, maxBody))
	if err == nil {
		err = api.Pod.Set(limits)
	}
	if err != nil {
		status := http.StatusBadRequest
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			status, err = http.StatusRequestEntityTooLarge, fmt.Errorf("the request is larger than %d bytes", maxBody)
		}
		api.Pod.log.Warn("limits refused; the last good ones stay", "error", err)
		refuse(w, status, err)
		return
	}
	api.Pod.log.Info("limits received", "memory", limits.Memory.String(), "cpus", limits.CPUs, "uid", callerOf(r).uid)
	if a := api.Agent(); a != nil {
		a.Resample(r.Context())
	}
	answer(w, http.StatusOK, api.status())
}

func decodeLimits(body io.Reader) (limits Limits, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&limits); err == nil {
		if _, err = decoder.Token(); errors.Is(err, io.EOF) {
			return limits, nil
		} else if err == nil {
			err = errors.New("more follows the object")
		}
	}
	return Limits{}, fmt.Errorf(`%w; send something like {"memory_mb": 65536, "cpus": 16}`, err)
}

// drain answers 200 once the node is empty, and 202 if it is still draining when the wait is over.
func (api API) drain(w http.ResponseWriter, r *http.Request) {
	var wait time.Duration
	if text := r.URL.Query().Get("wait"); text != "" {
		var err error
		if wait, err = time.ParseDuration(text); err != nil || wait < 0 || wait > maxDrainWait {
			refuse(w, http.StatusBadRequest, fmt.Errorf("wait: %.40q is not a time of up to 24h; write something like 90s", text))
			return
		}
	}
	ctx, cancel := context.WithTimeout(r.Context(), wait)
	defer cancel()
	api.Pod.log.Info("told to drain", "wait", wait, "uid", callerOf(r).uid)
	switch a := api.Agent(); {
	case a == nil && !api.NoNodeManager():
		refuse(w, http.StatusServiceUnavailable, errors.New("the NodeManager is not watched yet; the agent's log says why"))
	case a == nil || a.Drain(ctx):
		answer(w, http.StatusOK, api.status())
	default:
		answer(w, http.StatusAccepted, api.status())
	}
}

func refuse(w http.ResponseWriter, status int, err error) { answer(w, status, refusal{err.Error()}) }

func answer[T Status | refusal](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the caller has gone
}
