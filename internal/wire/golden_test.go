package wire_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

var update = flag.Bool("update", false, "rewrite the golden files; the diff may only add fields")

// fill sets every field, so that none can be added, renamed or dropped unseen.
func fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)))
	case v.Type() == reflect.TypeFor[wire.Duration]():
		v.SetInt(int64(90 * time.Second))
	case v.Type() == reflect.TypeFor[*wire.RunExplanation]():
		v.Set(reflect.ValueOf(&wire.RunExplanation{})) // it is pinned whole once, and not in each payload with an event
	case v.Type() == reflect.TypeFor[*wire.GateVerdict]():
		v.Set(reflect.ValueOf(&wire.GateVerdict{})) // likewise
	case kind == reflect.Map:
		key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(item)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, item)
	case v.CanUint():
		v.SetUint(7)
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case kind == reflect.String:
		v.SetString("text")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(7)
	default:
		v.SetFloat(0.5)
	}
}

func pin[T any](t *testing.T) {
	name := reflect.TypeFor[T]().Name()
	t.Run(name, func(t *testing.T) {
		var value, decoded T
		fill(reflect.ValueOf(&value).Elem())
		got, err := json.MarshalIndent(value, "", " ")
		file := filepath.Join("testdata", name+".json")
		if err == nil && *update {
			err = os.WriteFile(file, append(got, '\n'), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		golden, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(golden), string(got)+"\n"); diff != "" {
			t.Errorf("the JSON has changed: %s", diff)
		}
		if err := json.Unmarshal(golden, &decoded); err != nil || !reflect.DeepEqual(value, decoded) {
			t.Errorf("the golden file no longer reads whole: %v %s", err, cmp.Diff(value, decoded))
		}
	})
}

func TestPayloadsKeepTheirJSON(t *testing.T) {
	pin[wire.NodeState](t)
	pin[wire.NodeMemo](t)
	pin[wire.RenewRequest](t)
	pin[wire.Report](t)
	pin[wire.ReportResult](t)
	pin[wire.DecideResult](t)
	pin[wire.ResizeInput](t)
	pin[wire.RecordInput](t)
	pin[wire.ProbeRequest](t)
	pin[wire.RestoreInput](t)
	pin[wire.RetireRequest](t)
	pin[wire.HandOverTotalsInput](t)
	pin[wire.RestoreResult](t)
	pin[wire.FleetState](t)
	pin[wire.ApplyRequest](t)
	pin[wire.SweepResult](t)
	pin[wire.Ledger](t)
	pin[wire.LedgerUpdate](t)
	pin[wire.TaintRequest](t)
	pin[wire.EvictionState](t)
	pin[wire.SurveyResult](t)
	pin[wire.EvictInput](t)
	pin[wire.EvictionResult](t)
	pin[wire.EvictionRequest](t)
	pin[wire.RecordVictimsInput](t)
	pin[wire.AppState](t)
	pin[wire.SparkRun](t)
	pin[wire.RunExplanation](t)
	pin[wire.JobLedger](t)
	pin[wire.JobEntry](t)
	pin[wire.Rollout](t)
	pin[wire.ApproveRequest](t)
	pin[wire.ForceRequest](t)
}

func TestNames(t *testing.T) {
	node := wire.Node{Cluster: "prod", Host: "dn-1.example"}
	got := []string{node.WorkflowID(), node.Queue(), wire.ControlQueue("prod"), wire.FleetWorkflowID("prod"), node.EvictionID(), wire.AppWorkflowID("prod", "application_1_2")}
	if diff := cmp.Diff([]string{"node:prod:dn-1.example", "headroom:prod:dn-1.example", "headroom:prod", "fleet:prod", "eviction:prod:dn-1.example", "app:prod:application_1_2"}, got); diff != "" {
		t.Error(diff)
	}
	if back, ok := wire.NodeOf(node.WorkflowID()); !ok || back != node {
		t.Errorf("the id reads back as %v", back)
	}
	for _, name := range []string{"", "a:b", "a b", "a'b", "-a", "a\n"} {
		if wire.CheckName(name) == nil {
			t.Errorf("%q passes as a name", name)
		}
	}
}
