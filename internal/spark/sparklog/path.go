package sparklog

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gabriel-vasile/mimetype"
)

// ErrNotSpark is the error for a file or a directory that holds no Spark log.
var ErrNotSpark = errors.New("not a Spark log; give an event log, or a driver's or an executor's output")

func readPath(name string) ([]*summary, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return tree{os.DirFS(name), name}.read()
	}
	start, content := peek(file)
	if info.Mode().IsRegular() && mimetype.Detect(start).Is("application/zip") { // the history server's download
		archive, err := zip.NewReader(file, info.Size())
		if err != nil {
			return nil, fmt.Errorf("read %s: %w; download it again", name, err)
		}
		return tree{archive, name}.read()
	}
	s, err := readLog(name, content)
	if err != nil {
		return nil, err
	}
	return []*summary{s}, nil
}

var eventLogName = regexp.MustCompile(`^(?:events_\d+_)?(` + appID.String() + `)(?:_\d+)?(?:\.(?:lz4|lzf|snappy|zstd))?(?:\.inprogress)?$`)

func readLog(name string, log io.Reader) (*summary, error) {
	r := newReader(name)
	if err := r.readFile(name, log); err != nil {
		return nil, err
	}
	s := r.summary
	if s.isSpark {
		if s.app == "" { // containers' and workers' directories are named for the application
			s.app = appID.FindString(name)
		}
		return s, nil
	}
	// Spark buffers its events, so a log that has just begun has only its name to go by.
	if m := eventLogName.FindStringSubmatch(filepath.Base(name)); m != nil && r.size < int64(len(eventStart)) {
		s.app, s.events = m[1], true
		s.note("%s holds no whole event", name)
		return s, nil
	}
	if len(s.notes) > 0 {
		return nil, fmt.Errorf("%s, and what comes before is %w", s.notes[0], ErrNotSpark)
	}
	if r.size == 0 {
		return nil, fmt.Errorf("%s is empty, so %w", r.source, ErrNotSpark)
	}
	return nil, fmt.Errorf("%s is %w", r.source, ErrNotSpark)
}

// readFile reads one file. Damage to its contents is noted; only a failure to read it is an error.
func (r *reader) readFile(name string, file io.Reader) error {
	r.begin(name)
	text, err := decode(file)
	if err == nil {
		_, err = io.Copy(r, text)
	}
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	}
	switch {
	case errors.Is(err, errArchive), errors.Is(err, ErrNotSpark):
		return fmt.Errorf("%s is %w", r.source, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		r.cutShort()
	case err != nil:
		r.summary.note("%s is damaged inside line %d (%v)", r.source, r.line, err)
	}
	r.flush()
	r.current.unproven = false // a JVM that dies of an error may not get to its frames
	r.endError()
	return nil
}

// A tree is a directory or a zip file.
type tree struct {
	files fs.FS
	name  string
}

// read takes every log in the tree, and passes over other files.
func (t tree) read() ([]*summary, error) {
	var summaries []*summary
	keep := func(s *summary, err error) error {
		if err == nil {
			summaries = append(summaries, s)
		} else if !errors.Is(err, ErrNotSpark) && !errors.Is(err, errArchive) {
			return err
		}
		return nil
	}
	err := fs.WalkDir(t.files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			if parts := t.rolled(name); len(parts) > 0 {
				return cmp.Or(keep(t.readRolled(name, parts)), fs.SkipDir)
			}
		case !strings.HasPrefix(entry.Name(), ".") && t.isFile(name):
			return keep(t.readFile(name))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", t.name, err)
	}
	if len(summaries) == 0 {
		return nil, fmt.Errorf("what %s holds is %w", t.name, ErrNotSpark)
	}
	return summaries, nil
}

// isFile follows links, and keeps a walk from waiting on a pipe.
func (t tree) isFile(name string) bool {
	info, err := fs.Stat(t.files, name)
	return err == nil && info.Mode().IsRegular()
}

func (t tree) readFile(name string) (*summary, error) {
	file, err := t.files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLog(filepath.Join(t.name, name), file)
}
