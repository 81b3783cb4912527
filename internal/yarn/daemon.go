package yarn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// The largest replies that are read. A container takes about 0.5 KiB and a node 2.5 KiB.
const (
	maxReply         = 1 << 20
	maxContainerList = 8 << 20
	maxQueueList     = 8 << 20
	maxQueueTree     = 32 << 20
	maxNodeList      = 64 << 20
)

type request struct {
	method string // GET when empty
	path   string
	query  url.Values
	body   []byte
	limit  int64 // of the reply; maxReply when zero
	// plain are the bodies other than JSON that mean success.
	plain []string
	// text means that the reply is any text, and not JSON.
	text bool
}

// do returns the body of a successful reply, which at least starts as JSON, unless r allows another.
func (d daemon) do(ctx context.Context, r request) ([]byte, error) {
	req, err := d.newRequest(ctx, r)
	if err != nil {
		return nil, err
	}
	resp, err := d.send(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close() //nolint:errcheck // Only read.

	body, err := readAtMost(resp.Body, max(r.limit, maxReply))
	switch {
	case resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusAccepted:
		return nil, newStatusError(d.base.Redacted(), resp, body)
	case err != nil:
		return nil, fmt.Errorf("read the reply of %s: %w", d.base.Redacted(), err)
	case r.text, slices.ContainsFunc(r.plain, func(text string) bool { return text == string(body) }):
	case !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")):
		// A standby that has given up looking for the active one answers 200 in plain text.
		return nil, fmt.Errorf("%s answered %q instead of JSON; it is a standby, or not YARN", d.base.Redacted(), excerpt(body))
	}
	return body, nil
}

func (d daemon) newRequest(ctx context.Context, r request) (*http.Request, error) {
	query := url.Values{}
	for name, values := range r.query {
		query[name] = values
	}
	if user := d.access.settings.User; user != "" {
		query.Set("user.name", user)
	}
	target := d.base.JoinPath(r.path)
	target.RawQuery = query.Encode()

	method := cmp.Or(r.method, http.MethodGet)
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	if r.text {
		req.Header.Set("Accept", "text/plain")
	}
	req.Header.Set("User-Agent", "headroom")
	if method != http.MethodGet {
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("X-XSRF-Header", "headroom") // for clusters whose CSRF filter covers every client
	}
	return req, nil
}

// settings reads the daemon's properties from its /conf servlet one at a time,
// since a dump of them all is over 100 KiB and is made under a lock.
func (d daemon) settings(ctx context.Context) settings {
	return func(name string) (string, error) {
		body, err := d.do(ctx, request{path: "/conf", query: url.Values{"name": {name}}})
		if statusOf(err) == http.StatusNotFound {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		property, err := decode[struct{ Key, Value string }](body, "property")
		if err == nil && property.Key != name {
			err = errors.New("the reply does not hold it")
		}
		if err != nil {
			return "", fmt.Errorf("ask %s for %s: %w", d.base.Redacted(), name, err)
		}
		return strings.TrimSpace(property.Value), nil
	}
}

// liveSettings is settings, once a property that every daemon has is found.
// Otherwise a server that answers 404 to everything would read as Hadoop's defaults.
func (d daemon) liveSettings(ctx context.Context) (settings, error) {
	lookup := d.settings(ctx)
	value, err := lookup("yarn.http.policy")
	if err == nil && value == "" {
		err = fmt.Errorf("%s does not serve YARN's configuration at /conf", d.base.Redacted())
	}
	return lookup, err
}

func readAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}
