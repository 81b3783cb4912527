package stack

import (
	"fmt"
	"testing"
	"time"
)

// Timeout is how long a thing that must happen may take on a busy machine.
const Timeout = 2 * time.Minute

const pollInterval = 250 * time.Millisecond

// Check ends the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must ends the test on an error, and else returns the value: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		Check(tb, err)
		return value
	}
}

// Eventually waits for a condition, and returns how long that took.
func (s *Stack) Eventually(what string, holds func() bool) time.Duration {
	s.TB.Helper()
	start := time.Now()
	for !holds() {
		if time.Since(start) > Timeout {
			s.TB.Fatalf("gave up waiting until %s; YARN has %s", what, s.nodes())
		}
		time.Sleep(pollInterval)
	}
	return time.Since(start).Round(time.Second)
}

// Throughout checks that a condition holds for a while.
func (s *Stack) Throughout(d time.Duration, what string, holds func() bool) {
	s.TB.Helper()
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(pollInterval) {
		if !holds() {
			s.TB.Fatalf("no longer true that %s; YARN has %s", what, s.nodes())
		}
	}
}

// Step runs a subtest that builds on the ones before it, so a failure ends the test.
func (s *Stack) Step(t *testing.T, name string, step func(t *testing.T)) {
	t.Helper()
	passed := t.Run(name, func(t *testing.T) {
		s.TB = t
		step(t)
	})
	if s.TB = t; !passed {
		t.FailNow()
	}
}

func (s *Stack) nodes() string {
	if s.YARN == nil {
		return fmt.Sprintf("%+v", s.Simulation(time.Now()))
	}
	return fmt.Sprintf("%+v", s.InYARN())
}
