package yarn

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// The files in testdata are what real clusters said to this package's clients.
// `go test ./tests/contract -record` rewrites them.
var versions = []string{"3.3.6", "3.4.3", "3.5.0"}

const (
	faultVersion = "3.4.3" // whose recordings the faults are injected into
	testUser     = "headroom"
)

type reply struct {
	status int
	body   string
}

// replay plays one daemon's part of a recording. Where a request was recorded
// several times the replies come in order, and the last one repeats.
type replay struct {
	t      *testing.T
	nodeID string // of the node that the recording is about

	mu      sync.Mutex
	replies map[string][]reply // by method and URI
	posts   []string           // the bodies received
}

func load(t *testing.T, version, scene, daemon string) *replay {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", version, scene+".txt"))
	check(t, err)
	r := &replay{t: t, replies: map[string][]reply{}}
	for lines := strings.Split(string(text), "\n"); len(lines) > 4; lines = lines[4:] {
		request, ours := strings.CutPrefix(lines[0], daemon+" ")
		if !ours {
			continue
		}
		status, err := strconv.Atoi(lines[1])
		check(t, err)
		r.replies[request] = append(r.replies[request], reply{status, lines[2]})
		if rest, ok := strings.CutPrefix(request, "GET /ws/v1/cluster/nodes/"); ok && r.nodeID == "" {
			r.nodeID, _, _ = strings.Cut(rest, "?")
		}
	}
	return r
}

func (r *replay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if req.Method == http.MethodPost {
		body, _ := io.ReadAll(req.Body)
		r.posts = append(r.posts, string(body))
	}
	request := req.Method + " " + req.URL.RequestURI()
	replies := r.replies[request]
	if len(replies) == 0 {
		r.t.Errorf("the recording has no %s", request)
		w.WriteHeader(http.StatusNotImplemented)
		return
	}
	if len(replies) > 1 {
		r.replies[request] = replies[1:]
	}
	w.WriteHeader(replies[0].status)
	_, _ = io.WriteString(w, replies[0].body)
}

// edit replaces text in every reply, and fails the test if there is none to replace.
func (r *replay) edit(old, replacement string) *replay {
	r.t.Helper()
	found := false
	for _, replies := range r.replies {
		for i := range replies {
			found = found || strings.Contains(replies[i].body, old)
			replies[i].body = strings.ReplaceAll(replies[i].body, old, replacement)
		}
	}
	if !found {
		r.t.Fatalf("no reply holds %s", old)
	}
	return r
}

func (r *replay) posted() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.posts
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func resourceManager(t *testing.T, handlers ...http.Handler) *ResourceManager {
	t.Helper()
	var urls []string
	for _, handler := range handlers {
		urls = append(urls, serve(t, handler))
	}
	return open(t, config.YARN{ResourceManagers: urls, User: testUser})
}

func nodeManager(t *testing.T, handler http.Handler) *NodeManager {
	t.Helper()
	access, err := Open(config.YARN{NodeManager: serve(t, handler), User: testUser})
	check(t, err)
	nm, err := access.NodeManager()
	check(t, err)
	return nm
}

func eachVersion(t *testing.T, test func(t *testing.T, version string)) {
	for _, version := range versions {
		t.Run(version, func(t *testing.T) { test(t, version) })
	}
}

func size(memory wire.MiB, vcores int) wire.Size { return wire.Size{Memory: memory, VCores: vcores} }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one that says %q", err, text)
	}
}
