package workers

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/activities"
	"github.com/headroom-scheduler/headroom/internal/control"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// atAdHoc is a cluster whose rollout has all ad hoc jobs.
type atAdHoc struct {
	*control.Client
	err error
}

func (a atAdHoc) Rollout(context.Context, wire.Subject) (wire.Rollout, error) {
	return wire.Rollout{Status: wire.Running, Gates: make([]wire.Gate, 1), Plan: wire.RolloutPlan{
		Steps: []wire.Step{{Tier: wire.AdHoc, Percent: 100}}, Rules: []wire.TierRule{{Tier: wire.AdHoc, Users: []string{"analyst"}}},
	}}, a.err
}

func TestAssignmentsOverHTTP(t *testing.T) {
	for _, c := range []struct {
		query string
		err   error
		want  string
	}{
		{"name=Orders_2026-03-01&user=analyst&plugins=Own&jars=own.jar&plugin_jar=local:/h.jar&format=lines", nil, "spark.headroom.arm=treated\nspark.headroom.job=orders\n" +
			"spark.headroom.tier=adhoc\nspark.jars=own.jar,local:/h.jar\nspark.plugins=Own,headroom.spark.MemoryRetryPlugin\n"},
		{"job=a&plugin_jar=local:/h.jar", nil, `"settings":{"spark.headroom.arm":"untreated","spark.headroom.enabled":"false","spark.headroom.job":"a","spark.headroom.tier":"tier1"}`},
		{"job=a&tier=adhoc", errors.New("down"), `down","settings":{}`},
		{"job=a&tier=tier9", nil, `"settings":{}`},
		{"job=a&tier=adhoc&plugins=x%0Aspark.master=local", nil, `"settings":{}`},
		{"", nil, `give the job or its name","settings":{}`},
	} {
		answer := httptest.NewRecorder()
		assignments(&activities.ControlPlane{Fleet: atAdHoc{err: c.err}})(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/?"+c.query, nil))
		if answer.Code != http.StatusOK || !strings.Contains(answer.Body.String(), c.want) {
			t.Errorf("%s: %d %s", c.query, answer.Code, answer.Body)
		}
	}
}
