package kernelfile

import (
	"fmt"
	"strings"
)

// Keyed is a file with a key and a number on each line, such as meminfo.
type Keyed struct {
	// Err is the first error, so that a formula can be written out and checked once.
	Err        error
	path, text string
}

// ReadKeyed reads such a file.
func ReadKeyed(path string) Keyed {
	text, err := Read(path)
	return Keyed{err, path, text}
}

// Get returns the number after a key, in bytes if the file gives it in kB.
func (f *Keyed) Get(key string) (n int64) {
	if f.Err != nil {
		return 0
	}
	value, found := f.lookup(key)
	if !found {
		f.Err = fmt.Errorf("parse %s: no line for %q", f.path, key)
		return 0
	}
	value, inKiB := strings.CutSuffix(value, " kB")
	if n, f.Err = ParseNumber(f.path, value); f.Err != nil {
		f.Err = fmt.Errorf("%w for %q", f.Err, key)
	}
	if inKiB {
		return n << 10
	}
	return n
}

// Require fails unless the file has a number for each key.
func (f *Keyed) Require(keys ...string) error {
	for _, key := range keys {
		f.Get(key)
	}
	return f.Err
}

// Has reports whether the file has a line for a key.
func (f *Keyed) Has(key string) bool {
	_, found := f.lookup(key)
	return found
}

func (f *Keyed) lookup(key string) (value string, found bool) {
	for line := range strings.Lines(f.text) {
		if rest, ok := strings.CutPrefix(line, key); ok && rest != "" && (rest[0] == ' ' || rest[0] == '\t') {
			return strings.TrimSpace(rest), true
		}
	}
	return "", false
}
