package yarn

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestSignal(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		server := load(t, version, "signal", "rm")
		container := strings.Split(slices.Collect(maps.Keys(server.replies))[0], "/")[5]
		rm := resourceManager(t, server, untouched(t))
		check(t, rm.Signal(t.Context(), container, Terminate))
		if err := rm.Signal(t.Context(), container, Terminate); !errors.Is(err, ErrContainerGone) {
			t.Errorf("the second signal gave %v", err)
		}
	})
}

func TestASignalThatWasNotQueuedIsAnError(t *testing.T) {
	for text, status := range map[string]int{"Can not find any active RM.": 200, "it broke": 500} {
		err := resourceManager(t, answer(status, text)).Signal(t.Context(), someContainer, Kill)
		wantError(t, err, text)
	}
	rm := resourceManager(t, untouched(t))
	wantError(t, rm.Signal(t.Context(), "../nodes", Kill), "not a container's id")
	wantError(t, rm.Signal(t.Context(), someContainer, ""), "no such signal")
}
