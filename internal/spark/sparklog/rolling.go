package sparklog

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A part is one file of a rolling event log.
type part struct {
	name  string
	index int
	// compact marks a file into which the history server has compacted this part and all before it.
	compact bool
}

var partName = regexp.MustCompile(`^events_(\d+)_`)

// rolled returns the parts to read, in order, if dir is a rolling event log.
func (t tree) rolled(dir string) []part {
	entries, _ := fs.ReadDir(t.files, dir) // the walk reports a directory that cannot be read
	var parts []part
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		if m := partName.FindStringSubmatch(entry.Name()); m != nil && t.isFile(name) {
			parts = append(parts, part{name, number(m[1]), strings.Contains(entry.Name(), ".compact")})
		}
	}
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(a.index, b.index) })
	for i, compacted := range slices.Backward(parts) {
		if compacted.compact {
			parts = parts[i:]
			break
		}
	}
	// A part that someone unpacked lies beside its original.
	return slices.CompactFunc(parts, func(a, b part) bool { return a.index == b.index })
}

func (e *Examiner) readRolled(t tree, dir string, parts []part) error {
	whole := filepath.Join(t.name, dir)
	r := newReader(whole)
	next := 1
	for _, p := range parts {
		if p.compact {
			r.summary.note("%s was compacted, which drops finished jobs and executors; the cost leaves them out", whole)
		} else if p.index > next {
			r.summary.note("%s lacks part %d", whole, next)
		}
		next = p.index + 1
		if err := t.open(p.name, r.readFile); errors.Is(err, ErrNotSpark) {
			r.summary.note("%s is damaged from its start", r.source)
		} else if err != nil {
			return err
		}
	}
	s := r.summary
	if !s.isSpark {
		if r.size > 0 && len(s.notes) == 0 {
			return fmt.Errorf("%s is %w", whole, ErrNotSpark)
		}
		s.note("%s holds no whole event", whole)
	}
	s.app, s.events = cmp.Or(s.app, appID.FindString(parts[0].name)), true
	e.summaries = append(e.summaries, s)
	return nil
}

// WholeLog returns the directory of a rolling event log for any of its files, and another path as it is.
func WholeLog(name string) string {
	dir, file := filepath.Dir(name), filepath.Base(name)
	absolute, err := filepath.Abs(dir)
	if err != nil || !strings.HasPrefix(filepath.Base(absolute), "eventlog_v2_") || !hasAnyPrefix(file, "events_", "appstatus_") {
		return name
	}
	if _, err := os.Stat(name); err != nil {
		return name
	}
	return dir
}
