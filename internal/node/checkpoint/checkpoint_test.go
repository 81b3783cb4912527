package checkpoint_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func state() checkpoint.State {
	grown := wire.Size{Memory: 6144, VCores: 8}
	event := eventwire.Event{Time: noon, Action: eventwire.ActionResize, Result: eventwire.Done, To: grown, Reason: "a <b> & \"c\""}
	return checkpoint.State{Node: wire.Node{Cluster: "prod", Host: "dn-1"}, Capacity: checkpoint.Capacity{
		YARN:     wire.YARNNode{NodeID: "dn-1:45454", NodeManagerStarted: noon},
		Baseline: wire.Size{Memory: 4096, VCores: 8}, Leased: true, RenewedAt: noon, ResizedAt: noon,
		Workflow: nodewire.WorkflowStatus{Epoch: "epoch", Seq: 3, Intended: grown}, LastOrder: 3, LastResult: event,
		Journal: []eventwire.Event{event}, Unconfirmed: []wire.Size{grown}, BaselineStated: true, InFlight: &checkpoint.Write{Event: event},
	}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFormat1StillOpens(t *testing.T) {
	dir := checkpoint.Dir("testdata/v1")
	got, err := dir.Load()
	must(t, err)
	if diff := cmp.Diff(state(), got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(&wire.Pause{Since: noon, Note: wire.Note{Reason: "why", By: "ops"}}, dir.Hold()); diff != "" {
		t.Error(diff)
	}
}

func TestLoad(t *testing.T) {
	replace := func(old, with string) func([]byte) []byte {
		return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(old), []byte(with)) }
	}
	for name, c := range map[string]struct {
		damage func([]byte) []byte
		want   error
	}{
		"as saved":          {bytes.Clone, nil},
		"with CRLF":         {replace("\n", "\r\n"), nil},
		"empty":             {func([]byte) []byte { return nil }, checkpoint.ErrCorrupt},
		"cut short":         {func(data []byte) []byte { return data[:len(data)/2] }, checkpoint.ErrCorrupt},
		"a changed digit":   {replace("4096", "9096"), checkpoint.ErrCorrupt},
		"other JSON":        {func([]byte) []byte { return []byte("{}") }, checkpoint.ErrCorrupt},
		"too large":         {func(data []byte) []byte { return append(data, bytes.Repeat([]byte(" "), checkpoint.MaxBytes)...) }, checkpoint.ErrCorrupt},
		"of a later format": {replace(`"version": 1`, `"version": 2`), checkpoint.ErrNewer},
	} {
		t.Run(name, func(t *testing.T) {
			dir := checkpoint.Dir(t.TempDir())
			if _, err := dir.Load(); !errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("an empty directory gave %v", err)
			}
			must(t, dir.Save(state()))
			file := filepath.Join(string(dir), "checkpoint.json")
			data, err := os.ReadFile(file)
			must(t, err)
			must(t, os.WriteFile(file, c.damage(data), 0o644))
			got, err := dir.Load()
			if !errors.Is(err, c.want) {
				t.Fatalf("got %v, want %v", err, c.want)
			}
			if diff := cmp.Diff(state(), got); err == nil && diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestHold(t *testing.T) {
	dir := checkpoint.Dir(t.TempDir())
	first, second := wire.Pause{Since: noon}, wire.Pause{Since: noon.Add(time.Second)}
	must(t, dir.SetHold(second))
	if must(t, dir.Release(first)); dir.Hold() == nil {
		t.Error("releasing an earlier hold removed a later one")
	}
	if must(t, dir.Release(second)); dir.Hold() != nil {
		t.Error("the hold outlived its release")
	}
	if must(t, os.WriteFile(filepath.Join(string(dir), "hold.json"), nil, 0o644)); dir.Hold() == nil {
		t.Error("an unreadable hold does not hold")
	}
}

func TestOnlyOneResizesAtATime(t *testing.T) {
	dir := checkpoint.Dir(t.TempDir())
	unlock, err := dir.LockResizes(t.Context())
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := dir.LockResizes(ctx); err == nil {
		t.Fatal("two hold the lock")
	}
	unlock()
	unlock, err = dir.LockResizes(t.Context())
	must(t, err)
	unlock()
}
