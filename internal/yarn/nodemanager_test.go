package yarn

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

func TestNodeManagerAfterAResize(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		nm := nodeManager(t, load(t, version, "resize", "nm"))
		info, err := nm.Info(t.Context())
		check(t, err)
		equal(t, "info", info, NodeInfo{load(t, version, "resize", "rm").nodeID, info.StartedAt, size(6144, 12), version})
		baseline, err := nm.Baseline(t.Context())
		check(t, err)
		equal(t, "baseline", baseline, size(4096, 8))
	})
}

func TestUnknownSizeIsAnError(t *testing.T) {
	recording := func() *replay { return load(t, faultVersion, "resize", "nm") }
	_, err := nodeManager(t, recording().edit("totalPmem", "other")).Info(t.Context())
	wantError(t, err, "lacks")

	_, err = nodeManager(t, answer(404, "")).Baseline(t.Context())
	wantError(t, err, "does not serve YARN's configuration")
	_, err = nodeManager(t, answer(200, "{}")).Baseline(t.Context())
	wantError(t, err, "does not hold it")

	const detect = "yarn.nodemanager.resource.detect-hardware-capabilities"
	detecting := recording().edit(`"4096"`, `"-1"`)
	detecting.replies["GET /conf?name="+detect+"&user.name="+testUser] = []reply{{200, `{"property":{"key":"` + detect + `","value":"true"}}`}}
	if _, err := nodeManager(t, detecting).Baseline(t.Context()); !errors.Is(err, ErrBaselineDetected) {
		t.Errorf("a NodeManager that detects its size gave %v", err)
	}
}

func TestRecordedContainers(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		for scene, want := range map[string][]wire.MiB{"idle": nil, "one-container": {256}, "two-containers": {256, 512}} {
			containers, err := nodeManager(t, load(t, version, scene, "nm")).Containers(t.Context())
			check(t, err)
			var got []wire.MiB
			for _, c := range containers {
				got = append(got, c.Request.Memory)
				if !c.State.Running() || !strings.HasPrefix(c.ID, strings.Replace(c.App, "application", "container", 1)+"_") {
					t.Errorf("%s: %+v", scene, c)
				}
			}
			slices.Sort(got)
			equal(t, scene, got, want)
		}
	})
}

func TestContainerShapes(t *testing.T) {
	const one = `{"id":"container_e17_1700_0042_01_000003","state":"LOCALIZING","totalMemoryNeededMB":"512","totalVCoresNeeded":2}`
	with := func(old, replacement string) string {
		return `{"containers":{"container":[` + strings.Replace(one, old, replacement, 1) + `]}}`
	}
	container := Container{"container_e17_1700_0042_01_000003", "application_1700_0042", "LOCALIZING", size(512, 2), false}
	opportunistic := container
	opportunistic.Opportunistic = true
	if container.State.Running() {
		t.Errorf("%s is Running", container.State)
	}

	for body, want := range map[string][]Container{
		`{}`: {}, `{"containers":null}`: {}, `{"containers":""}`: {}, `{"containers":{"container":[]}}`: {},
		with(`{`, `{"executionType":"GUARANTEED",`):    {container},
		with(`{`, `{"executionType":"OPPORTUNISTIC",`): {opportunistic},
		with("LOCALIZING", "DONE"):                     {},
		`{"containers":{"container":[` + one + `]}}`:   {container},
		`{"containers":{"container":` + one + `}}`:     {container},
		`{"container":[` + one + `]}`:                  {container},
	} {
		got, err := decodeContainers([]byte(body))
		check(t, err)
		equal(t, body, got, want)
	}
	for _, body := range []string{
		with("totalMemory", "other"), with("state", "other"), with("0042", "../.."), with("_01", ""), `{"containers":7}`,
	} {
		if got, err := decodeContainers([]byte(body)); err == nil {
			t.Errorf("%s gave %v", body, got)
		}
	}
}

func BenchmarkDecode200Containers(b *testing.B) {
	recording, err := os.ReadFile(filepath.Join("testdata", faultVersion, "one-container.txt"))
	check(b, err)
	one := string(regexp.MustCompile(`"container":\[(.*)\]`).FindSubmatch(recording)[1])
	body := []byte(`{"containers":{"container":[` + strings.Join(slices.Repeat([]string{one}, 200), ",") + `]}}`)
	b.ReportAllocs()
	for b.Loop() {
		_, err := decodeContainers(body)
		check(b, err)
	}
}
