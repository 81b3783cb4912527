package disk

import (
	"math"

	"golang.org/x/sys/unix"
)

// maxOpen is how many directories one walk holds open. A directory is closed on the way
// into its last subdirectory, so this limits nested forks, not depth.
const maxOpen = 32

// walk adds up one directory tree, a step at a time.
type walk struct {
	stack []level
	// A file with n names counts 1/n under each. So it counts once with no table of the
	// files seen, and an application is not charged in full for what its end would not free.
	bytes, inodes float64
	entries       int   // visited so far
	err           error // the first; the walk goes on without what it could not read
}

type level struct {
	dir     *directory
	subdirs []string // of the latest batch, still to be entered
	more    bool     // batches are left to read
}

func (l *level) finished() bool { return len(l.subdirs) == 0 && !l.more }

func (w *walk) done() bool { return len(w.stack) == 0 }

func (w *walk) amount() Amount {
	return Amount{Bytes: int64(math.Round(w.bytes)), Inodes: int64(math.Round(w.inodes))}
}

// step enters a subdirectory or reads a batch, and returns how many entries that cost.
func (w *walk) step() (cost int) {
	top := &w.stack[len(w.stack)-1]
	if len(top.subdirs) > 0 {
		cost = 1
		w.descend(top)
	} else {
		cost = max(w.readBatch(top), 1)
		if top.finished() {
			w.pop()
		}
	}
	w.entries += cost
	return cost
}

func (w *walk) descend(top *level) {
	child, err := top.dir.open(top.subdirs[0])
	if top.subdirs = top.subdirs[1:]; top.finished() {
		w.pop()
	}
	w.enter(child, err)
}

// enter takes the result of opening a directory.
func (w *walk) enter(dir *directory, err error) {
	if err != nil {
		w.note(err)
		return
	}
	w.add(&dir.stat, 1)
	if len(w.stack) == maxOpen {
		dir.close()
		return
	}
	w.stack = append(w.stack, level{dir: dir, more: true})
}

func (w *walk) readBatch(top *level) int {
	names, more, err := top.dir.read()
	w.note(err)
	top.more = more
	var stat unix.Stat_t
	for _, name := range names {
		switch err := top.dir.lstat(name, &stat); {
		case err != nil:
			w.note(err)
		case !isDirectory(&stat):
			// Its device says nothing: overlayfs gives files another one than their directory.
			w.add(&stat, max(float64(stat.Nlink), 1))
		case stat.Dev == top.dir.stat.Dev:
			top.subdirs = append(top.subdirs, name)
		}
	}
	return len(names)
}

func (w *walk) add(stat *unix.Stat_t, names float64) {
	const blockBytes = 512 // of st_blocks, on every filesystem
	w.bytes += float64(stat.Blocks) * blockBytes / names
	w.inodes += 1 / names
}

func (w *walk) note(err error) {
	if w.err == nil && !isAbsent(err) {
		w.err = err
	}
}

func (w *walk) pop() {
	last := len(w.stack) - 1
	w.stack[last].dir.close()
	w.stack = w.stack[:last]
}

func (w *walk) close() {
	for !w.done() {
		w.pop()
	}
}
