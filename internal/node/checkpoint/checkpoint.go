// Package checkpoint holds what must outlive an agent on its node's own disk: its
// checkpoint, and the hold that an operator can set without any daemon.
package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// Version is the format of the checkpoint and of the hold.
const Version = 1

// MaxBytes is the size limit of either file.
const MaxBytes = 4 << 20

const checkpointFile = "checkpoint.json"

// Why a file cannot be used.
var (
	ErrCorrupt = errors.New("corrupt")
	ErrNewer   = errors.New("written by a later release")
)

// Dir is an agent's state directory.
type Dir string

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// Load reads the checkpoint. If there is none, the error is fs.ErrNotExist.
func (d Dir) Load() (State, error) {
	state, err := load[State](d.path(checkpointFile))
	state.migrate()
	return state, err
}

// Save replaces the checkpoint atomically, and waits for the disk.
func (d Dir) Save(s State) error { return save(d.path(checkpointFile), s) }

// SetAside renames the checkpoint, for someone to look at, and returns its new path.
func (d Dir) SetAside(now time.Time) (string, error) {
	aside := d.path(checkpointFile + ".bad-" + now.UTC().Format("20060102T150405.000Z"))
	return aside, os.Rename(d.path(checkpointFile), aside)
}

// envelope has a checksum because a damaged digit in a baseline is still JSON.
type envelope struct {
	Version int             `json:"version"`
	CRC32   uint32          `json:"crc32"` // of Data without white space
	Data    json.RawMessage `json:"data"`
}

func save[T State | wire.Pause](path string, value T) error {
	data, err := json.Marshal(value)
	if err == nil {
		data, err = json.MarshalIndent(envelope{Version, crc32.ChecksumIEEE(data), data}, "", "  ")
	}
	if err == nil {
		// The temporary file goes beside the real one, so that the rename is atomic.
		err = renameio.WriteFile(path, append(data, '\n'), 0o644, renameio.WithTempDir(filepath.Dir(path)))
	}
	if err == nil {
		err = syncDir(filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

func load[T State | wire.Pause](path string) (value T, err error) {
	f, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxBytes+1))
	if err != nil {
		return value, err
	}
	if value, err = decode[T](data); err != nil {
		return value, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return value, nil
}

func decode[T State | wire.Pause](data []byte) (value T, err error) {
	if len(data) > MaxBytes {
		return value, fmt.Errorf("%w: larger than 4 MiB", ErrCorrupt)
	}
	var e envelope
	if err := json.Unmarshal(data, &e); err != nil {
		return value, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	if e.Version > Version {
		return value, fmt.Errorf("%w (format %d, and this one reads %d)", ErrNewer, e.Version, Version)
	}
	var compact bytes.Buffer
	if json.Compact(&compact, e.Data) != nil || crc32.ChecksumIEEE(compact.Bytes()) != e.CRC32 {
		return value, fmt.Errorf("%w: the checksum does not match", ErrCorrupt)
	}
	var decoded T
	if err := json.Unmarshal(e.Data, &decoded); err != nil {
		return value, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return decoded, nil
}
