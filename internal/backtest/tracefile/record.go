package tracefile

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// filesKept is how many files make up a full recording.
const filesKept = 8

// Recording is one node's trace, in files named HOST-TIME.csv.gz. Each Append adds a whole
// gzip member, so that the files are whole between writes.
type Recording struct {
	Dir, Host string
	MaxBytes  int64

	// path is the file that is being added to, and size its length.
	path string
	size int64
}

// Append adds rows. If it fails, the files are as they were.
func (r *Recording) Append(rows []Row, now time.Time) error {
	if len(rows) == 0 {
		return nil
	}
	// An operator may have moved the file away, or emptied it.
	if info, err := os.Stat(r.path); err != nil || info.Size() != r.size || r.size >= r.MaxBytes/filesKept {
		r.path, r.size = filepath.Join(r.Dir, r.Host+now.UTC().Format("-20060102T150405.000Z")+".csv.gz"), 0
		if err := r.makeRoom(); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return err
	}
	member := compress(rows, r.size == 0)
	_, err = f.Write(member)
	switch err = errors.Join(err, f.Close()); {
	case err == nil:
		r.size += int64(len(member))
		return nil
	case r.size == 0:
		return errors.Join(err, os.Remove(r.path))
	}
	return errors.Join(err, os.Truncate(r.path, r.size))
}

func compress(rows []Row, withHeader bool) []byte {
	var member bytes.Buffer
	zipped := gzip.NewWriter(&member)
	zipped.Comment = fmt.Sprintf(versionComment, Version)
	out := csv.NewWriter(zipped)
	// A buffer takes every write.
	if withHeader {
		_ = out.Write(columnNames[:])
	}
	for _, row := range rows {
		_ = out.Write(row.cells())
	}
	out.Flush()
	_ = zipped.Close()
	return member.Bytes()
}

// makeRoom removes this node's oldest files until one more fits. It touches no others.
func (r *Recording) makeRoom() error {
	if err := os.MkdirAll(r.Dir, 0o750); err != nil {
		return err
	}
	entries, err := os.ReadDir(r.Dir)
	own := regexp.MustCompile(`^` + regexp.QuoteMeta(r.Host) + `-\d{8}T\d{6}\.\d{3}Z\.csv\.gz$`)
	total := r.MaxBytes / filesKept
	for _, entry := range slices.Backward(entries) {
		if info, gone := entry.Info(); gone == nil && own.MatchString(entry.Name()) {
			if total += info.Size(); total > r.MaxBytes {
				err = errors.Join(err, os.Remove(filepath.Join(r.Dir, entry.Name())))
			}
		}
	}
	return err
}
