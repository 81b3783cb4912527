package host

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
)

// tightestCPUs returns the least that read finds at or above a cgroup. Levels
// where the controller is not enabled lack its files, and set no limit.
func tightestCPUs(files *reader, at location, read func(files *reader, dir string) (float64, error)) (float64, error) {
	tightest := math.Inf(1)
	for dir := range at.lineage() {
		cpus, err := read(files, dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return 0, err
		}
		tightest = min(tightest, cpus)
	}
	return tightest, nil
}

func quotaCPUs(dir string, quota, period int64) (float64, error) {
	switch {
	case quota == unlimited:
		return math.Inf(1), nil
	case quota == 0 || period == 0:
		return 0, garbled("the CPU quota in "+dir, []byte("0"), "a positive quota and period")
	}
	return float64(quota) / float64(period), nil
}

// countCPUs reads a list such as "0-3,8". An empty list is a cpuset that has not
// been set up, and limits nothing.
func countCPUs(files *reader, path string) (float64, error) {
	text, err := files.read(path)
	if err != nil {
		return 0, err
	}
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return math.Inf(1), nil
	}
	var count int64
	for span := range bytes.SplitSeq(text, []byte(",")) {
		from, to, isRange := bytes.Cut(span, []byte("-"))
		if !isRange {
			to = from
		}
		first, firstErr := parseNumber(path, from)
		last, lastErr := parseNumber(path, to)
		if firstErr != nil || lastErr != nil || last < first {
			return 0, garbled(path, text, `a list such as "0-3,8"`)
		}
		count += last - first + 1
	}
	return float64(count), nil
}
