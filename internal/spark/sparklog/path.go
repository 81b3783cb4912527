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

// ReadPath reads an event log, be it a file or a rolling directory, a driver's or an
// executor's output, or all the logs in a directory or a zip file. It keeps what it
// can of a log that is cut short, and fails if the path holds no Spark log.
func (e *Examiner) ReadPath(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return e.readTree(tree{os.DirFS(name), name})
	}
	start, content := peek(file)
	if info.Mode().IsRegular() && mimetype.Detect(start).Is("application/zip") { // the history server's download
		archive, err := zip.NewReader(file, info.Size())
		if err != nil {
			return fmt.Errorf("read %s: %w; download it again", name, err)
		}
		return e.readTree(tree{archive, name})
	}
	return e.Read(name, content)
}

var eventLogName = regexp.MustCompile(`^(?:events_\d+_)?(` + appID.String() + `)(?:_\d+)?(?:\.(?:lz4|lzf|snappy|zstd))?(?:\.inprogress)?$`)

// Read is ReadPath for a stream, such as standard input.
func (e *Examiner) Read(name string, log io.Reader) error {
	r := newReader(name)
	if err := r.readFile(name, log); err != nil {
		return err
	}
	s := r.summary
	switch named := eventLogName.FindStringSubmatch(filepath.Base(name)); {
	case s.isSpark: // Containers' and workers' directories are named for the application.
		s.app = cmp.Or(s.app, appID.FindString(name))
	case named != nil && r.size < int64(len(eventStart)):
		// Spark buffers its events, so a log that has just begun has only its name to go by.
		s.app, s.events = named[1], true
		s.note("%s holds no whole event", name)
	case len(s.notes) > 0:
		return fmt.Errorf("%s, and what comes before is %w", s.notes[0], ErrNotSpark)
	case r.size == 0:
		return fmt.Errorf("%s is empty, so %w", r.source, ErrNotSpark)
	default:
		return fmt.Errorf("%s is %w", r.source, ErrNotSpark)
	}
	e.summaries = append(e.summaries, s)
	return nil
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

// readTree takes every log in a tree, and passes over other files.
func (e *Examiner) readTree(t tree) error {
	before := len(e.summaries)
	err := fs.WalkDir(t.files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			if parts := t.rolled(name); len(parts) > 0 {
				return cmp.Or(unlessOtherFile(e.readRolled(t, name, parts)), fs.SkipDir)
			}
		case !strings.HasPrefix(entry.Name(), ".") && t.isFile(name):
			return unlessOtherFile(t.open(name, e.Read))
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("read %s: %w", t.name, err)
	}
	if len(e.summaries) == before {
		return fmt.Errorf("what %s holds is %w", t.name, ErrNotSpark)
	}
	return nil
}

// unlessOtherFile drops an error that only says that a file is no log.
func unlessOtherFile(err error) error {
	if errors.Is(err, ErrNotSpark) || errors.Is(err, errArchive) {
		return nil
	}
	return err
}

// isFile follows links, and keeps a walk from waiting on a pipe.
func (t tree) isFile(name string) bool {
	info, err := fs.Stat(t.files, name)
	return err == nil && info.Mode().IsRegular()
}

// open hands one of the tree's files to read, under its whole name.
func (t tree) open(name string, read func(name string, file io.Reader) error) error {
	file, err := t.files.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(filepath.Join(t.name, name), file)
}
