// Package snapshot keeps the last result of a slow read, so that nobody waits for it.
// Only a request starts a read, so nothing is read while nobody is looking.
package snapshot

import (
	"context"
	"sync"
	"time"
)

const (
	// patience is how long after a read began requests wait for it.
	patience = 400 * time.Millisecond
	// After a read comes a rest, restFactor times as long and within these bounds, which spares the source.
	restFactor = 4
	minRest    = 2 * time.Second
	maxRest    = 30 * time.Second
	// maxKeys bounds the memory of a store whose keys are typed by its visitors.
	maxKeys = 128
)

// Status says how far a value can be trusted.
type Status struct {
	// Taken is when the last good read began. It is zero if there has been none.
	Taken time.Time
	// Err is that of the last read. The value is then from an earlier one.
	Err error
	// Refreshing is true while a read is under way.
	Refreshing bool
}

// Store has a snapshot for each key.
type Store[Key comparable, Value any] struct {
	ctx  context.Context
	read func(context.Context, Key) (Value, error)

	mu      sync.Mutex
	entries map[Key]*entry[Value]
}

type entry[Value any] struct {
	Status
	value Value
	// The read that is under way, or else the last.
	began  time.Time
	done   chan struct{}
	cancel context.CancelFunc

	slow       bool
	due, asked time.Time
}

// New returns an empty store. Its reads end with the context.
func New[Key comparable, Value any](ctx context.Context, read func(context.Context, Key) (Value, error)) *Store[Key, Value] {
	return &Store[Key, Value]{ctx: ctx, read: read, entries: map[Key]*entry[Value]{}}
}

// Get returns a key's value, which callers share and must not change. It starts a read
// if one is due, and waits a moment for it unless the last one was too slow for that.
func (s *Store[Key, Value]) Get(key Key) (Value, Status) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entry(key)
	if e.asked = time.Now(); !e.Refreshing && !e.asked.Before(e.due) {
		ctx, cancel := context.WithCancel(s.ctx)
		e.Refreshing, e.began, e.done, e.cancel = true, e.asked, make(chan struct{}), cancel
		go s.refresh(ctx, key, e)
	}
	if done, left := e.done, patience-time.Since(e.began); e.Refreshing && !e.slow {
		s.mu.Unlock()
		select {
		case <-done:
		case <-time.After(left):
		}
		s.mu.Lock()
	}
	return e.value, e.Status
}

func (s *Store[Key, Value]) refresh(ctx context.Context, key Key, e *entry[Value]) {
	value, err := s.read(ctx, key)
	s.mu.Lock()
	defer s.mu.Unlock()
	took, rest := time.Since(e.began), minRest
	if err == nil {
		e.value, e.Taken, rest = value, e.began, min(max(restFactor*took, minRest), maxRest)
	}
	e.Err, e.Refreshing, e.slow, e.due = err, false, took > patience, time.Now().Add(rest)
	e.cancel()
	close(e.done)
}

// entry finds or adds a key's entry. A full store first drops the one that was asked for longest ago.
func (s *Store[Key, Value]) entry(key Key) *entry[Value] {
	if e := s.entries[key]; e != nil {
		return e
	}
	if len(s.entries) >= maxKeys {
		var oldest *entry[Value]
		var oldestKey Key
		for k, e := range s.entries {
			if oldest == nil || e.asked.Before(oldest.asked) {
				oldest, oldestKey = e, k
			}
		}
		oldest.cancel()
		delete(s.entries, oldestKey)
	}
	s.entries[key] = &entry[Value]{}
	return s.entries[key]
}
