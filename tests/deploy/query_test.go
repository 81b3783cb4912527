package deploy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// query is some PromQL, with the labels that its legend or its annotations show.
type query struct {
	expr  string
	shown []string
}

var (
	grouping = regexp.MustCompile(`\b(?:by|without|on|ignoring|group_left|group_right)\s*\(([^)]*)\)`)
	// term is a string, or else a name with the matchers or the parenthesis that follow it.
	term     = regexp.MustCompile(`"[^"]*"|\b([a-zA-Z_][\w:]*)\s*(\{[^}]*\}|\()?`)
	matcher  = regexp.MustCompile(`(\w+)\s*(=~|!~|!=|=)\s*"([^"]*)"`)
	keywords = []string{"and", "or", "unless", "offset", "bool", "group_left", "group_right"}
)

// needs returns a selector for each metric, label and label value that the query names. Each must
// select something. It only scans the query, since promtool has parsed it.
func (q query) needs() (selectors []string) {
	var metrics []string
	for _, m := range term.FindAllStringSubmatch(grouping.ReplaceAllString(q.expr, " "), -1) {
		if name, rest := m[1], m[2]; name != "" && rest != "(" && !slices.Contains(keywords, name) {
			metrics = append(metrics, name)
			selectors = append(append(selectors, name), matcherNeeds(name, rest)...)
		}
	}
	slices.Sort(metrics)
	labels := slices.Clone(q.shown)
	for _, m := range grouping.FindAllStringSubmatch(q.expr, -1) {
		labels = append(labels, captures(`(\w+)`, m[1])...)
	}
	for _, label := range labels {
		selectors = append(selectors, fmt.Sprintf(`{__name__=~%q,%s!=""}`, strings.Join(slices.Compact(metrics), "|"), label))
	}
	return selectors
}

// matcherNeeds takes each alternative of a pattern apart, so that a right one cannot hide a wrong one.
func matcherNeeds(metric, matchers string) (selectors []string) {
	for _, m := range matcher.FindAllStringSubmatch(matchers, -1) {
		label, values := m[1], m[3]
		if values == "$cluster" {
			values = ".+"
		}
		if !strings.HasSuffix(m[2], "~") {
			values = regexp.QuoteMeta(values)
		}
		for value := range strings.SplitSeq(values, "|") {
			selectors = append(selectors, fmt.Sprintf("%s{%s=~%q}", metric, label, value))
		}
	}
	return selectors
}

func captures(pattern, text string) (found []string) {
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

func TestNeedsFindsEveryName(t *testing.T) {
	q := query{
		expr:  `sum by (by) (rate(a{k=~"x|y", cluster=~"$cluster"}[5m] offset 1h)) > 1e3 unless on (l) (b:c{k!="z"} or d)`,
		shown: []string{"m"},
	}
	want := []string{
		`a`, `a{k=~"x"}`, `a{k=~"y"}`, `a{cluster=~".+"}`, `b:c`, `b:c{k=~"z"}`, `d`,
		`{__name__=~"a|b:c|d",m!=""}`, `{__name__=~"a|b:c|d",by!=""}`, `{__name__=~"a|b:c|d",l!=""}`,
	}
	if diff := cmp.Diff(want, q.needs()); diff != "" {
		t.Error(diff)
	}
}
