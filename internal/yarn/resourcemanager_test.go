package yarn

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/config"
)

func TestResourceManagerReads(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		idle := load(t, version, "idle", "rm")
		rm := resourceManager(t, idle)
		info, err := rm.Info(t.Context())
		check(t, err)
		equal(t, "version", info.Version, version)

		node, err := rm.Node(t.Context(), idle.nodeID)
		check(t, err)
		equal(t, "node", node, Node{
			ID: idle.nodeID, Host: "localhost", HTTPAddress: node.HTTPAddress, State: Running, Capacity: size(4096, 8),
		})
		nodes, err := rm.Nodes(t.Context())
		check(t, err)
		equal(t, "nodes", nodes, []Node{node})

		for _, id := range []string{"localhost:1", ""} {
			if _, err := rm.Node(t.Context(), id); !errors.Is(err, ErrUnknownNode) {
				t.Errorf("reading node %q gave %v", id, err)
			}
		}

		busy := load(t, version, "two-containers", "rm")
		node, err = resourceManager(t, busy).Node(t.Context(), busy.nodeID)
		check(t, err)
		equal(t, "allocation", node.Allocated, size(768, 2))
		equal(t, "containers", node.Containers, 2)
	})
}

func TestScheduler(t *testing.T) {
	eachVersion(t, func(t *testing.T, version string) {
		for scene, countsVCores := range map[string]bool{"default": false, "dominant": true, "fair": true} {
			got, err := resourceManager(t, load(t, version, "scheduler-"+scene, "rm")).Scheduler(t.Context())
			check(t, err)
			equal(t, scene, got, Scheduler{Minimum: size(128, 1), Maximum: size(1024, 2), CountsVCores: countsVCores, Fair: scene == "fair", Preempts: scene == "fair"})
		}
	})

	starting := load(t, faultVersion, "scheduler-dominant", "rm").edit(`"AMResourceLimitVCores" : 8`, `"AMResourceLimitVCores" : 0`)
	if _, err := resourceManager(t, starting).Scheduler(t.Context()); !errors.Is(err, ErrSchedulerStarting) {
		t.Errorf("a scheduler with no nodes gave %v", err)
	}
}

func TestBadRepliesAreErrors(t *testing.T) {
	idle := func() *replay { return load(t, faultVersion, "idle", "rm") }
	for name, test := range map[string]struct {
		server http.Handler
		want   string
	}{
		"no size":             {idle().edit("totalResource", "other"), "lacks the size"},
		"no vcores":           {idle().edit("vCores", "other"), "lacks the size"},
		"no allocation":       {idle().edit("usedMemoryMB", "other"), "lacks the size"},
		"a size in words":     {idle().edit(`"memory":4096`, `"memory":"lots"`), "not a whole number"},
		"an empty object":     {answer(200, "{}"), "lacks the node's id"},
		"truncated JSON":      {answer(200, `{"node":{"id":"a`), "unexpected end"},
		"oversized":           {answer(200, "{"+strings.Repeat(" ", maxReply)+"}"), "limit of 1 MiB"},
		"plain text with 200": {answer(200, "Can not find any active RM."), "instead of JSON"},
		"no user":             {answer(401, ""), "set yarn.user"},
		"an exception":        {answer(503, `{"RemoteException":{"message":"it broke"}}`), "503 Service Unavailable: it broke"},
		"a cut connection": {http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			_, _ = io.WriteString(w, "{}")
		}), "unexpected EOF"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := resourceManager(t, test.server).Node(t.Context(), idle().nodeID)
			wantError(t, err, test.want)
		})
	}
}

func TestFailover(t *testing.T) {
	stranger := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a redirect was followed to an address that is not configured")
	}))
	redirect := http.RedirectHandler(stranger, http.StatusTemporaryRedirect)

	for name, standby := range map[string]http.Handler{
		"redirects":           redirect,
		"knows no active one": answer(http.StatusTemporaryRedirect, ""),
		"has given up":        answer(200, "Can not find any active RM."),
		"hangs up":            http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	} {
		t.Run("past a standby that "+name, func(t *testing.T) {
			var asked atomic.Int32
			active := load(t, faultVersion, "idle", "rm")
			rm := resourceManager(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				asked.Add(1)
				standby.ServeHTTP(w, r)
			}), active)
			for range 2 {
				_, err := rm.Node(t.Context(), active.nodeID)
				check(t, err)
			}
			equal(t, "requests to the standby", asked.Load(), 1)
		})
	}

	t.Run("a lone standby's error names the active one", func(t *testing.T) {
		_, err := resourceManager(t, redirect).Nodes(t.Context())
		wantError(t, err, "standby for "+stranger)
	})

	t.Run("Info is that of the active one", func(t *testing.T) {
		standby := load(t, faultVersion, "idle", "rm").edit("ACTIVE", "STANDBY")
		info, err := resourceManager(t, standby, load(t, "3.3.6", "idle", "rm")).Info(t.Context())
		check(t, err)
		equal(t, "version", info.Version, "3.3.6")
	})

	t.Run("one that uses up a call's time is not first the next time", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var asked atomic.Int32
		rm := resourceManager(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if asked.Add(1) == 1 {
				cancel()
				<-r.Context().Done()
			}
		}), load(t, faultVersion, "idle", "rm"))
		if _, err := rm.Info(ctx); !errors.Is(err, context.Canceled) {
			t.Fatalf("Info gave %v", err)
		}
		_, err := rm.Info(t.Context())
		check(t, err)
		equal(t, "requests to the one that hangs", asked.Load(), 1)
	})
}

func TestAddressesAreChecked(t *testing.T) {
	access, err := Open(config.YARN{})
	check(t, err)
	_, err = access.ResourceManager()
	wantError(t, err, "HADOOP_CONF_DIR")
	for _, address := range []string{"", "rm.example:8088", "ftp://rm.example", "http://:8088"} {
		_, err := access.ResourceManager(address)
		wantError(t, err, "http://host:port")
	}
}

func TestCheckVersion(t *testing.T) {
	for version, ok := range map[string]bool{
		"3.3.1": true, "3.3.6-amzn-1": true, "3.10.0": true, "4.0.0-SNAPSHOT": true,
		"3.3.0": false, "3.1.1.7.1.9.0-387": false, "2.10.2": false, "3.4": false, "": false,
	} {
		if err := CheckVersion(version); (err == nil) != ok {
			t.Errorf("CheckVersion(%q) = %v", version, err)
		}
	}
}
