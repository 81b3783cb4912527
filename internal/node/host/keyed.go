package host

import (
	"bytes"
	"fmt"
)

// A keyedFile has a key and a number on each line, like meminfo or memory.stat.
// It keeps its first error, so that a formula can be written out and checked once.
type keyedFile struct {
	path string
	text []byte
	err  error
}

func (r *reader) keyed(path string) keyedFile {
	text, err := r.read(path)
	return keyedFile{path, text, err}
}

// get returns the number after key, in bytes if the file gives it in kB.
func (f *keyedFile) get(key string) int64 {
	if f.err != nil {
		return 0
	}
	value, found := f.lookup(key)
	if !found {
		f.err = fmt.Errorf("parse %s: no line for %q", f.path, key)
		return 0
	}
	value, inKiB := bytes.CutSuffix(value, []byte(" kB"))
	var n int64
	if n, f.err = parseNumber(f.path, value); f.err != nil {
		f.err = fmt.Errorf("%w for %q", f.err, key)
	}
	if inKiB {
		return n << 10
	}
	return n
}

func (f *keyedFile) has(key string) bool {
	_, found := f.lookup(key)
	return found
}

func (f *keyedFile) lookup(key string) (value []byte, found bool) {
	for from := 0; ; {
		i := bytes.Index(f.text[from:], []byte(key))
		if i < 0 {
			return nil, false
		}
		start, end := from+i, from+i+len(key)
		startsLine := start == 0 || f.text[start-1] == '\n'
		endsWord := end < len(f.text) && (f.text[end] == ' ' || f.text[end] == '\t')
		if startsLine && endsWord {
			value, _, _ = bytes.Cut(f.text[end:], []byte("\n"))
			return value, true
		}
		from = end
	}
}
