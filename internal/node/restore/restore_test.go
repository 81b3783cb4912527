package restore_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/node/restore"
	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
	"github.com/headroom-scheduler/headroom/internal/wire/nodewire"
)

// fakeYARN is a ResourceManager with one node of twice its baseline, and that node's NodeManager.
type fakeYARN struct {
	// lag is how many times the NodeManager still gives the old size after the resize. If negative, it is down.
	lag     int64
	resized atomic.Bool
	asked   atomic.Int64
}

func (f *fakeYARN) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	memory := 2048
	switch {
	case r.Method == http.MethodPost:
		f.resized.Store(true)
		fmt.Fprint(w, "{}")
	case strings.HasPrefix(r.URL.Path, "/ws/v1/cluster/"):
		if f.resized.Load() {
			memory = 1024
		}
		fmt.Fprintf(w, `{"node":{"id":"n:1","state":"RUNNING","nodeHTTPAddress":%q,"usedMemoryMB":0,"usedVirtualCores":0,
			"availMemoryMB":%[2]d,"availableVirtualCores":1,"totalResource":{"memory":%[2]d,"vCores":1}}}`, r.Host, memory)
	case f.lag < 0:
		w.WriteHeader(http.StatusBadGateway)
	default:
		if f.resized.Load() && f.asked.Add(1) > f.lag {
			memory = 1024
		}
		fmt.Fprintf(w, `{"nodeInfo":{"id":"n:1","nmStartupTime":1,"totalPmemAllocatedContainersMB":%d,"totalVCoresAllocatedContainers":1}}`, memory)
	}
}

func TestARestoreIsDoneOnlyOnceItWouldOutliveAFailover(t *testing.T) {
	for name, c := range map[string]struct {
		lag  int64
		want eventwire.Result
	}{
		"the NodeManager hears of it": {2, eventwire.Done},
		"it never does":               {1000, eventwire.Failed},
		"it is down":                  {-1, eventwire.Done},
	} {
		t.Run(name, func(t *testing.T) {
			fake := &fakeYARN{lag: c.lag}
			server := httptest.NewServer(fake)
			defer server.Close()
			cluster, err := restore.Connect(config.YARN{ConfDir: t.TempDir() + "/stale", ResourceManagers: []string{server.URL}})
			if err != nil {
				t.Fatal(err)
			}
			for range 2 { // the second finds the ResourceManager at the baseline
				restored, _ := cluster.Restore(t.Context(), nodewire.RestoreInput{
					YARN: wire.YARNNode{NodeID: "n:1", NodeManagerStarted: time.UnixMilli(1)}, Baseline: wire.Size{Memory: 1024, VCores: 1},
				}, time.Now())
				if restored.Event.Result != c.want || !fake.resized.Load() || c.want == eventwire.Done && fake.asked.Load() <= c.lag {
					t.Errorf("got %+v, after asking the NodeManager %d times", restored.Event, fake.asked.Load())
				}
			}
		})
	}
}
