package hadoop

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/config"
	"github.com/headroom-scheduler/headroom/internal/yarn/kerberos"
)

// newRESTClient returns one that uses no proxy, whatever the environment says.
func newRESTClient(caFile string) (*http.Client, error) {
	trust, err := config.TLS{CAFile: caFile}.Load("yarn")
	return &http.Client{
		Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: trust},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, err
}

// call makes the calls that Headroom itself has no use for, on whichever ResourceManager takes them.
// It speaks XML, whose shape, unlike that of YARN's JSON, is the same in every version. reply may be nil.
func (rm *ResourceManager) call(ctx context.Context, method, path, user, body string, reply any) (failures error) {
	for _, each := range rm.cluster.ResourceManagers {
		err := each.callOne(ctx, method, path, user, body, reply)
		if err == nil {
			return nil
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (rm *ResourceManager) callOne(ctx context.Context, method, path, user, body string, reply any) error {
	target := rm.url + "/ws/v1/cluster" + path + "?user.name=" + url.QueryEscape(user)
	req, err := http.NewRequestWithContext(ctx, method, target, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/xml")
	req.Header.Set("Content-Type", "application/xml")
	resp, err := rm.session(user).Do(rm.rest, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close() //nolint:errcheck // Only read.

	text, err := io.ReadAll(io.LimitReader(resp.Body, 4<<20))
	switch {
	case err != nil:
		return err
	case resp.StatusCode/100 != 2:
		return fmt.Errorf("YARN answered %s: %.500s", resp.Status, text)
	case reply == nil:
		return nil
	}
	return xml.Unmarshal(text, reply)
}

// session does nothing on a cluster that does not ask for Kerberos.
func (rm *ResourceManager) session(user string) *kerberos.Session {
	session, _ := rm.sessions.LoadOrStore(user, kerberos.NewSession(rm.cluster.As(user).Kerberos, "127.0.0.1"))
	return session.(*kerberos.Session)
}
