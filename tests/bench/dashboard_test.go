package bench

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-scheduler/headroom/tests/stack"
)

var (
	dashboardNodes  = flag.Int("dashboard.nodes", 5000, "nodes in the dashboard's fleet")
	dashboardWindow = flag.Duration("dashboard.for", time.Minute, "how long its pages are asked for")
)

// answers are the times that some requests took.
type answers struct {
	Requests int     `json:"requests"`
	P50      float64 `json:"ms_p50"`
	P99      float64 `json:"ms_p99"`
	Max      float64 `json:"ms_max"`
}

func answersOf(took []time.Duration) answers {
	slices.Sort(took)
	at := func(share float64) float64 { return 1000 * took[int(share*float64(len(took)-1))].Seconds() }
	return answers{len(took), at(0.5), at(0.99), at(1)}
}

// BenchmarkDashboard times the fleet's page, beside `node list`, which reads the same fleet without a snapshot.
func BenchmarkDashboard(b *testing.B) {
	var result struct {
		Nodes int `json:"nodes"`
		// The first visit: until any page, which may say that it is loading, and until one with the nodes.
		FirstAnswer float64 `json:"first_answer_ms"`
		FirstNodes  float64 `json:"first_nodes_ms"`
		// Page is of searches and pages, while snapshots are taken in the background.
		Page         answers `json:"page"`
		NodeList     answers `json:"node_list"`
		WithoutRedis answers `json:"page_without_redis"`
	}
	s := stack.StartSimulated(b, stack.Simulated{Nodes: *dashboardNodes})
	s.Worker.Start()
	began := time.Now()
	b.Run("with Redis", func(b *testing.B) {
		seedFleet(b, s, *dashboardNodes)
		fmt.Printf("all workflows have a memo after %.0f s\n", time.Since(began).Seconds())
		time.Sleep(settling / 2)

		var took []time.Duration
		for range 5 {
			began := time.Now()
			s.Headroom("node", "list")
			took = append(took, time.Since(began))
		}
		result.Nodes, result.NodeList = *dashboardNodes, answersOf(took)

		began = time.Now()
		status, page := s.Worker.Get("/")
		result.FirstAnswer = 1000 * time.Since(began).Seconds()
		for ; status == http.StatusAccepted; status, page = s.Worker.Get("/") {
			time.Sleep(50 * time.Millisecond)
		}
		result.FirstNodes = 1000 * time.Since(began).Seconds()
		if !strings.Contains(strings.ReplaceAll(page, ",", ""), fmt.Sprintf("ok <b>%d</b>", result.Nodes)) {
			b.Fatalf("not all nodes are ok:\n%s", page)
		}
		result.Page = browse(b, s, *dashboardWindow)
	})
	s.Redis.Kill()
	result.WithoutRedis = browse(b, s, *dashboardWindow)
	if _, page := s.Worker.Get("/"); !strings.Contains(page, "Redis is down") {
		b.Errorf("the page does not say that Redis is down:\n%s", page)
	}

	fmt.Printf("\n%d nodes. The first visit is answered after %.0f ms, and has the nodes after %.0f ms.\n", result.Nodes, result.FirstAnswer, result.FirstNodes)
	fmt.Printf("%-24s%10s%10s%10s%10s\n", "", "requests", "ms_p50", "ms_p99", "ms_max")
	row := func(name string, a answers) {
		fmt.Printf("%-24s%10d%10.1f%10.1f%10.1f\n", name, a.Requests, a.P50, a.P99, a.Max)
	}
	row("page", result.Page)
	row("page_without_redis", result.WithoutRedis)
	row("node_list", result.NodeList)
	save(b, "dashboard", result)
}

// browse asks for about ten pages a second, one at a time.
func browse(b *testing.B, s *stack.Stack, window time.Duration) answers {
	paths := []string{"/", "/?page=40", "/?q=large+simulated-04", "/?state=ok&page=100"}
	var took []time.Duration
	for end := time.Now().Add(window); len(took) == 0 || time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
		path, began := paths[len(took)%len(paths)], time.Now()
		status, page := s.Worker.Get(path)
		if took = append(took, time.Since(began)); status != http.StatusOK || strings.Contains(page, "Temporal does not answer") {
			b.Fatalf("%s answers %d:\n%s", path, status, page)
		}
	}
	return answersOf(took)
}
