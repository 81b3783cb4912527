package yarn

import (
	"os"
	"regexp"
	"strings"
)

// properties is a Hadoop configuration. A later value replaces an earlier one,
// unless that one was final.
type properties map[string]property

type property struct {
	value string
	final bool
}

// defaults are the entries of core-default.xml and yarn-default.xml that other
// values refer to, or that are not numbers.
var defaults = map[string]string{
	"hadoop.tmp.dir":                "/tmp/hadoop-${user.name}",
	"yarn.resourcemanager.hostname": "0.0.0.0",
	"yarn.nodemanager.hostname":     "0.0.0.0",
	keyLocalDirs:                    "${hadoop.tmp.dir}/nm-local-dir",
	keyCgroupHierarchy:              "/hadoop-yarn",
}

const (
	maxSubstitutions = 20 // as in Hadoop
	maxValueSize     = 1 << 20
)

var variable = regexp.MustCompile(`\$\{[^{}$ ]+\}`)

// set ignores an empty value, as Hadoop does.
func (p properties) set(name, value string, final bool) {
	old := p[name]
	if old.final {
		return
	}
	if value == "" {
		value = old.value
	}
	p[name] = property{value, final}
}

// get returns a value with its variables expanded, or "" when there is none.
// A variable that has no value stays as it is written.
func (p properties) get(name string) string {
	value := p.raw(name)
	for range maxSubstitutions {
		budget := maxValueSize - len(value) // Values that refer to each other can grow without end.
		expanded := variable.ReplaceAllStringFunc(value, func(ref string) string {
			replacement, ok := p.resolve(ref[len("${") : len(ref)-len("}")])
			if budget -= len(replacement); !ok || budget < 0 {
				return ref
			}
			return replacement
		})
		if expanded == value {
			break
		}
		value = expanded
	}
	return value
}

// list returns the entries of a comma-separated value.
func (p properties) list(name string) []string {
	var entries []string
	for entry := range strings.SplitSeq(p.get(name), ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (p properties) raw(name string) string {
	if value := p[name].value; value != "" {
		return value
	}
	return defaults[name]
}

func (p properties) resolve(name string) (string, bool) {
	if ref, ok := strings.CutPrefix(name, "env."); ok {
		return resolveEnv(ref)
	}
	value := p.raw(name)
	return value, value != ""
}

// resolveEnv reads NAME, NAME-default (if unset) and NAME:-default (if unset or empty).
func resolveEnv(ref string) (string, bool) {
	name, fallback, hasFallback := strings.Cut(ref, "-")
	name, emptyIsUnset := strings.CutSuffix(name, ":")
	value, set := os.LookupEnv(name)
	if hasFallback && (!set || emptyIsUnset && value == "") {
		return fallback, true
	}
	return value, set
}
