package kerberos

import (
	"context"
	"encoding/base64"
	"fmt"
	"sync"
	"time"

	"github.com/jcmturner/gokrb5/v8/spnego"
	"golang.org/x/sync/singleflight"

	"github.com/headroom-scheduler/headroom/internal/config"
)

// retryAfter keeps a fleet that polls each second from pressing a KDC that is down, or that refuses it.
const retryAfter = 5 * time.Second

// service keeps a ticket for one server.
type service struct {
	settings config.Kerberos
	host     string
	fetching singleflight.Group

	mu      sync.Mutex
	ticket  *ticket
	failure error
	askedAt time.Time
}

// token returns a SPNEGO token, which the server takes once.
func (s *service) token(ctx context.Context) (string, error) {
	t, err := s.current(ctx)
	if err != nil {
		return "", err
	}
	first, err := spnego.NewNegTokenInitKRB5(t.client, t.Ticket, t.key)
	if err != nil {
		return "", err
	}
	token, err := (&spnego.SPNEGOToken{Init: true, NegTokenInit: first}).Marshal()
	return base64.StdEncoding.EncodeToString(token), err
}

// current returns a ticket. In the second half of its life it is replaced
// in the background, so that nobody waits for the KDC while the old one is good.
func (s *service) current(ctx context.Context) (*ticket, error) {
	s.mu.Lock()
	t, failure, askedAt := s.ticket, s.failure, s.askedAt
	s.mu.Unlock()
	now := time.Now()
	resting := failure != nil && now.Sub(askedAt) < retryAfter
	switch {
	case t != nil && now.Before(t.ends):
		if !resting && t.ends.Sub(now) < now.Sub(t.granted) {
			s.fetching.DoChan("", s.fetch)
		}
		return t, nil
	case resting:
		return nil, failure
	}
	// The library takes no context, and gives a silent KDC 10 s.
	select {
	case result := <-s.fetching.DoChan("", s.fetch):
		t, _ = result.Val.(*ticket)
		return t, result.Err
	case <-ctx.Done():
		return nil, fmt.Errorf("wait for the KDC: %w", ctx.Err())
	}
}

// refresh keeps the ticket young while a cookie stands in for it, or both might end as the KDC is down. It never waits.
func (s *service) refresh() {
	ended, cancel := context.WithCancel(context.Background())
	cancel()
	_, _ = s.current(ended) // the next login reports any failure
}

func (s *service) fetch() (any, error) {
	t, err := fetchTicket(s.settings, s.host)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure, s.askedAt = err, time.Now(); err == nil {
		s.ticket = t
	}
	return t, err
}

// forget drops a ticket that the server has refused. Its key may have changed since.
func (s *service) forget(refusal error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ticket, s.failure = nil, refusal
}
