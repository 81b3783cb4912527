//go:build matrix

package secured

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
	"github.com/headroom-scheduler/headroom/tests/stack"
)

// crashProxy stands between Headroom and the ResourceManagers, to crash the active one at a chosen write.
type crashProxy struct {
	urls []string

	mu sync.Mutex
	// posts has the path and the body of each write that a ResourceManager has accepted.
	posts   []string
	trigger string
	first   func()
	crashed *hadoop.ResourceManager
}

func newCrashProxy(t *testing.T, s fixture) *crashProxy {
	t.Helper()
	w, pair := &crashProxy{}, stack.Must(s.ca.Issue("crash-proxy"))(t)
	for _, rm := range s.YARN.ResourceManagers {
		server := httptest.NewUnstartedServer(w.before(t, rm, stack.Must(config.TLS{CAFile: s.ca.File}.Load("yarn"))(t)))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{stack.Must(tls.LoadX509KeyPair(pair.CertFile, pair.KeyFile))(t)}}
		server.StartTLS()
		t.Cleanup(server.Close)
		w.urls = append(w.urls, server.URL)
	}
	return w
}

func (w *crashProxy) before(t *testing.T, rm *hadoop.ResourceManager, trust *tls.Config) http.HandlerFunc {
	target, transport := stack.Must(url.Parse(rm.URL()))(t), &http.Transport{TLSClientConfig: trust}
	return func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // one that is cut short fails further on
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.Transport = transport
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) } // hangs up
		proxy.ModifyResponse = func(resp *http.Response) error {
			if r.Method == http.MethodPost && resp.StatusCode == http.StatusOK && w.accepted(rm, fmt.Sprintf("%s %s", r.URL.Path, body)) {
				return errors.New("the reply is lost")
			}
			return nil
		}
		proxy.ServeHTTP(reply, r)
	}
}

func (w *crashProxy) accepted(rm *hadoop.ResourceManager, post string) (tripped bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.posts = append(w.posts, post)
	if w.trigger == "" || !strings.Contains(post, w.trigger) {
		return false
	}
	w.first()
	rm.Kill()
	w.trigger, w.crashed = "", rm
	return true
}

// arm has the next write that holds trigger accepted, and its ResourceManager killed before the reply arrives. first comes in between.
func (w *crashProxy) arm(trigger string, first func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trigger, w.first, w.crashed = trigger, first, nil
}

func (w *crashProxy) victim() *hadoop.ResourceManager {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.crashed
}

func (w *crashProxy) count(text string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Count(strings.Join(w.posts, "\n"), text)
}
