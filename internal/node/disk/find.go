package disk

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxTrees bounds memory. No node comes near it, but a job can make directories in its user's appcache.
const maxTrees = 10_000

// The NodeManager adds _DEL_ and a time to the name of what it is about to delete.
var (
	usercacheName = regexp.MustCompile(`^usercache(_DEL_\d+)?$`)
	appName       = regexp.MustCompile(`^(application_\d+_\d+)(_DEL_\d+)?$`)
)

// owner is whom a tree is charged to.
type owner struct {
	app, user string
	deleting  bool
}

// tree is an application's directory in one local dir.
type tree struct {
	owner
	localDir string
	names    []string // from the local dir down
	amount   Amount
	// entryLimit is how many entries its walk may visit while others wait for theirs to start.
	entryLimit int
}

func pathOf(localDir string, names []string) string {
	return filepath.Join(localDir, filepath.Join(names...))
}

// find notes each usercache/<user>/appcache/<application> of a local dir.
func (s *measurement) find(ctx context.Context, localDir string) {
	s.list(ctx, localDir, nil, func(usercache string) {
		if !usercacheName.MatchString(usercache) {
			return
		}
		s.list(ctx, localDir, []string{usercache}, func(user string) {
			appcache := []string{usercache, user, "appcache"}
			s.list(ctx, localDir, appcache, func(name string) {
				if match := appName.FindStringSubmatch(name); match != nil && len(s.trees) < maxTrees {
					s.trees = append(s.trees, &tree{
						owner:    owner{match[1], user, match[2] != "" || strings.Contains(usercache, "_DEL_")},
						localDir: localDir, names: slices.Concat(appcache, []string{name}), entryLimit: firstEntryLimit,
					})
				}
			})
		})
	})
}

// list visits the names in a directory. Beneath a local dir, one that is absent has none.
func (s *measurement) list(ctx context.Context, localDir string, names []string, visit func(name string)) {
	if !s.spend(ctx, 1) {
		return
	}
	dir, err := openPath(localDir, names...)
	if err == nil {
		defer dir.close()
	}
	for more := err == nil; more; {
		var entries []string
		entries, more, err = dir.read()
		for _, name := range entries {
			if !s.spend(ctx, 1) {
				return
			}
			visit(name)
		}
	}
	if err != nil && (len(names) == 0 || !isAbsent(err)) {
		s.fail(pathOf(localDir, names), err)
	}
}
