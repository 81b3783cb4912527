package eviction

import (
	"slices"
	"testing"
)

func TestWhichQueuesAPatternProtects(t *testing.T) {
	twins := []string{"root.dev.etl", "root.prod.etl"}
	for name, c := range map[string]struct {
		pattern, queue string
		possible       []string
		want           bool
	}{
		"a parent covers what is beneath it":          {"root.prod", "root.prod.etl.daily", nil, true},
		"and not its sibling":                         {"root.prod", "root.adhoc", nil, false},
		"nor one that only begins alike":              {"root.prod", "root.products", nil, false},
		"the root covers all":                         {"root", "root.adhoc", nil, true},
		"a star covers a parent's children":           {"root.prod.*", "root.prod.etl", nil, true},
		"and no other queue":                          {"root.prod.*", "root.adhoc", nil, false},
		"a path does not cover its namesake":          {"root.etl", "root.adhoc.etl", nil, false},
		"a last name covers every queue of that name": {"etl", "root.adhoc.etl", nil, true},
		"and what is beneath those":                   {"prod", "root.prod.etl", nil, true},
		"a last name is never the root":               {"r*", "root.adhoc", nil, false},
		"a name that may be a protected queue":        {"root.prod", "etl", twins, true},
		"a name that fits only other queues":          {"root.adhoc", "etl", twins, false},
		"a name that has not been found":              {"root.prod", "etl", nil, true},
	} {
		if why := queueProtection([]string{c.pattern}, c.queue, c.possible); (why != "") != c.want {
			t.Errorf("%s: got %q", name, why)
		}
	}
	if why := queueProtection(nil, "etl", nil); why != "" {
		t.Errorf("with no pattern: %s", why)
	}
}

func TestUnmatchedPatterns(t *testing.T) {
	got := UnmatchedPatterns([]string{"root.prod", "root.etl", "etl", "root.adhoc.*"}, []string{"root", "root.adhoc", "root.prod", "root.prod.etl"})
	if !slices.Equal(got, []string{"root.etl", "root.adhoc.*"}) {
		t.Errorf("got %q", got)
	}
}
