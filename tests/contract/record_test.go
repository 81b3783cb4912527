package contract

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/yarn"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

var record = flag.Bool("record", false, "rewrite the replies that the tests of internal/yarn replay")

// recorded runs calls with the product's clients. With -record, YARN's replies are saved
// under name: for each exchange a line with the request, one with the status and
// one with the body, then an empty one.
func (c *cluster) recorded(t *testing.T, name string, calls func(*yarn.ResourceManager, *yarn.NodeManager)) {
	t.Helper()
	if !*record {
		calls(c.rm, c.nm)
		return
	}
	var tape tape
	calls(clients(t, tape.proxy(t, "rm", c.ResourceManager.URL()), tape.proxy(t, "nm", c.NodeManager.URL())))
	if t.Failed() {
		return
	}
	dir := filepath.Join("..", "..", "internal", "yarn", "testdata", hadoop.Version())
	check(t, os.MkdirAll(dir, 0o755))
	check(t, os.WriteFile(filepath.Join(dir, name+".txt"), []byte(strings.ReplaceAll(tape.String(), c.dir, "/data")), 0o644))
}

type tape struct {
	mu   sync.Mutex
	text strings.Builder
}

func (tp *tape) String() string {
	tp.mu.Lock()
	defer tp.mu.Unlock()
	return tp.text.String()
}

// proxy returns the URL of a server that records what passes through it to target.
func (tp *tape) proxy(t *testing.T, daemon, target string) string {
	t.Helper()
	base, err := url.Parse(target)
	check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(base)
	proxy.ModifyResponse = func(resp *http.Response) error {
		body, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		resp.Body = io.NopCloser(bytes.NewReader(body))

		tp.mu.Lock()
		defer tp.mu.Unlock()
		fmt.Fprintf(&tp.text, "%s %s %s\n%d\n%s\n\n", daemon, resp.Request.Method, resp.Request.URL.RequestURI(),
			resp.StatusCode, bytes.Join(bytes.Fields(body), []byte(" ")))
		return err
	}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}
