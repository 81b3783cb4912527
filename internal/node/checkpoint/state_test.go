package checkpoint_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/headroom-scheduler/headroom/internal/node/checkpoint"
)

// Release def6da8 wrote this checkpoint, with every field set. Its victims have no state.
const released = checkpoint.Dir("testdata/v1-evicting")

func TestVictimsWithoutAStateGetOneAtLoad(t *testing.T) {
	state, err := released.Load()
	must(t, err)
	var got []checkpoint.VictimState
	for _, v := range state.Evicting {
		got = append(got, v.State)
	}
	if diff := cmp.Diff([]checkpoint.VictimState{checkpoint.VictimPending, checkpoint.VictimEnding, checkpoint.VictimEnding, checkpoint.VictimSpared}, got); diff != "" {
		t.Error(diff)
	}
}

func TestASavedStateOutranksTheErrorText(t *testing.T) {
	state, err := released.Load()
	must(t, err)
	state.Evicting[0].State, state.Evicting[3].State = checkpoint.VictimSpared, checkpoint.VictimPending
	dir := checkpoint.Dir(t.TempDir())
	must(t, dir.Save(state))
	got, err := dir.Load()
	must(t, err)
	if diff := cmp.Diff(state, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheReleasedCheckpointIsSavedWithNothingLost(t *testing.T) {
	state, err := released.Load()
	must(t, err)
	dir := checkpoint.Dir(t.TempDir())
	must(t, dir.Save(state))
	read := func(dir checkpoint.Dir) (file map[string]any) {
		data, err := os.ReadFile(filepath.Join(string(dir), "checkpoint.json"))
		must(t, err)
		must(t, json.Unmarshal(data, &file))
		return file
	}
	added := cmpopts.IgnoreMapEntries(func(key string, _ any) bool { return key == "state" || key == "crc32" })
	if diff := cmp.Diff(read(released), read(dir), added); diff != "" {
		t.Error(diff)
	}
}
