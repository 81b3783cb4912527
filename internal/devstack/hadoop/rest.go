package hadoop

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// restClient uses no proxy, whatever the environment says.
var restClient = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}

// call makes the calls that Headroom itself has no use for. It speaks XML, whose
// shape, unlike that of YARN's JSON, is the same in every version. reply may be nil.
func (rm *ResourceManager) call(ctx context.Context, method, path, user, body string, reply any) error {
	target := rm.url + "/ws/v1/cluster" + path + "?user.name=" + url.QueryEscape(user)
	req, err := http.NewRequestWithContext(ctx, method, target, strings.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/xml")
	req.Header.Set("Content-Type", "application/xml")
	resp, err := restClient.Do(req)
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
