package contract

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/temporal-dev/stack/hadoop"
)

// call makes a request of the ResourceManager as user, with a JSON or XML body and an XML reply.
func (c *cluster) call(t *testing.T, user, method, path, body string) (status int, reply string) {
	t.Helper()
	url := c.ResourceManager.URL() + "/ws/v1/cluster" + path + "?user.name=" + user
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	check(t, err)
	req.Header.Set("Content-Type", "application/json")
	if strings.HasPrefix(body, "<") {
		req.Header.Set("Content-Type", "application/xml")
	}
	req.Header.Set("Accept", "application/xml")
	resp, err := http.DefaultClient.Do(req)
	check(t, err)
	defer resp.Body.Close() //nolint:errcheck // Only read.
	text, err := io.ReadAll(resp.Body)
	check(t, err)
	return resp.StatusCode, string(text)
}

func (c *cluster) post(t *testing.T, path, body string) {
	t.Helper()
	if status, reply := c.call(t, outsider, http.MethodPost, path, body); status/100 != 2 {
		t.Fatalf("POST %s %s: %d %s", path, body, status, reply)
	}
}

// rawResize resizes a node with any timeout, and none of the product's refusals.
func (c *cluster) rawResize(t *testing.T, id string, to wire.Size, timeout int) {
	t.Helper()
	c.post(t, "/nodes/"+id+"/resource",
		fmt.Sprintf(`{"resource":{"memory":%d,"vCores":%d},"overCommitTimeout":%d}`, int64(to.Memory), to.VCores, timeout))
}

// submitMaster submits an outsider's application, with further fields of the submission. It ends with the test.
func (c *cluster) submitMaster(t *testing.T, fields, command string) (id string) {
	t.Helper()
	_, reply := c.call(t, outsider, http.MethodPost, "/apps/new-application", "")
	var created struct {
		ID string `xml:"application-id"`
	}
	check(t, xml.Unmarshal([]byte(reply), &created))
	c.post(t, "/apps", fmt.Sprintf(`{"application-id":%q,"application-name":"raw",%s,
		"resource":{"memory":512,"vCores":1},"am-container-spec":{"commands":{"command":%q}}}`, created.ID, fields, command))
	t.Cleanup(func() { check(t, c.admin.KillApplication(context.Background(), created.ID, "the test is over")) })
	return created.ID
}

type appReport struct {
	State            string `xml:"state"`
	Outcome          string `xml:"finalStatus"`
	Diagnostics      string `xml:"diagnostics"`
	MastersPreempted int    `xml:"numAMContainerPreempted"`
}

func (c *cluster) report(t *testing.T, app string) appReport {
	t.Helper()
	status, reply := c.call(t, hadoop.Admin, http.MethodGet, "/apps/"+app, "")
	if status != http.StatusOK {
		t.Fatalf("read %s: %d %s", app, status, reply)
	}
	var report appReport
	check(t, xml.Unmarshal([]byte(reply), &report))
	return report
}
