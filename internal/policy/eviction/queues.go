package eviction

import (
	"path"
	"slices"
	"strings"
)

// IsQueuePath reports whether a queue's name starts at the root, and so needs no looking up.
func IsQueuePath(name string) bool { return name == "root" || strings.HasPrefix(name, "root.") }

// UnmatchedPatterns returns the patterns of protect.queues that cover none of a scheduler's queues.
func UnmatchedPatterns(patterns, queues []string) []string {
	return slices.DeleteFunc(slices.Clone(patterns), func(pattern string) bool {
		return slices.ContainsFunc(queues, func(queue string) bool { return covers(pattern, queue) })
	})
}

// queueProtection says why the patterns protect an application, or "". If its queue is only
// a last name, possible are the queues of that name. Without any, it may be in any queue.
func queueProtection(patterns []string, queue string, possible []string) string {
	covered := func(queue string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return covers(pattern, queue) })
	}
	switch {
	case len(patterns) == 0 || queue == "":
	case IsQueuePath(queue):
		if covered(queue) {
			return "queue " + queue + " is protected"
		}
	case len(possible) == 0:
		return "queue " + queue + " has not been found in the scheduler's tree, and may be protected"
	default:
		if i := slices.IndexFunc(possible, covered); i >= 0 {
			return "queue " + queue + " may be " + possible[i] + ", which is protected"
		}
	}
	return ""
}

// covers reports whether a pattern names a queue, or one above it. A pattern that does not
// start at the root may start at any level: "prod" and "etl" both cover root.prod.etl.
func covers(pattern, queue string) bool {
	matches := func(name string) bool {
		itself, _ := path.Match(pattern, name) // the policy has checked the pattern
		beneath, _ := path.Match(pattern+".*", name)
		return itself || beneath
	}
	if IsQueuePath(pattern) {
		return matches(queue)
	}
	for _, rest, more := strings.Cut(queue, "."); more; _, rest, more = strings.Cut(rest, ".") {
		if matches(rest) {
			return true
		}
	}
	return false
}
