package upgrade

import (
	"fmt"
	"strings"
)

// answer is part of what one of the release's commands printed before the upgrade.
type answer struct {
	command []string
	// values are by their paths in the JSON, such as "pause.reason" or "taints.0.key".
	values map[string]string
}

// remember runs a command of the release, and keeps every value at or beneath some paths.
func (c *cluster) remember(command []string, paths ...string) answer {
	c.TB.Helper()
	all, a := c.values(c.release, command), answer{command, map[string]string{}}
	for _, path := range paths {
		before := len(a.values)
		for key, value := range all {
			if strings.HasPrefix(key+".", path+".") {
				a.values[key] = value
			}
		}
		if len(a.values) == before {
			c.TB.Fatalf("%q printed no %s: %v", command, path, all)
		}
	}
	return a
}

// expectAnswer checks that a command prints each remembered value. It may print further fields.
func (c *cluster) expectAnswer(v version, a answer) {
	c.TB.Helper()
	all := c.values(v, a.command)
	for path, want := range a.values {
		if got := all[path]; got != want {
			c.TB.Errorf("%s %q prints %s as %q, and it was %q", v.name, a.command, path, got, want)
		}
	}
}

func (c *cluster) values(v version, command []string) map[string]string {
	c.TB.Helper()
	values := map[string]string{}
	flatten(values, nil, ask[any](c, v, command...))
	return values
}

// flatten adds each string, number and boolean of some JSON to values, under its path.
func flatten(values map[string]string, path []string, json any) {
	switch json := json.(type) {
	case map[string]any:
		for key, value := range json {
			flatten(values, append(path, key), value)
		}
	case []any:
		for i, value := range json {
			flatten(values, append(path, fmt.Sprint(i)), value)
		}
	case nil:
	default:
		values[strings.Join(path, ".")] = fmt.Sprint(json)
	}
}
