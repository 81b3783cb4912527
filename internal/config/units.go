package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// quantity is a plain decimal number and its unit. It keeps out what ParseFloat
// would take but nobody means, such as NaN and 0x1p4.
var quantity = regexp.MustCompile(`^(\d+(?:\.\d*)?|\.\d+)[\s\p{Zs}]*([A-Za-z%×]*)$`)

func splitQuantity(s string) (number float64, unit string, ok bool) {
	m := quantity.FindStringSubmatch(s)
	if m == nil {
		return 0, "", false
	}
	number, err := strconv.ParseFloat(m[1], 64)
	return number, strings.ToLower(m[2]), err == nil
}

var memoryUnit = regexp.MustCompile(`^([kmgt])i?b?$`)

// ParseMemory reads 8GiB, 8g, 8GB or 8192m. As in Hadoop and Spark, all are binary.
func ParseMemory(s string) (wire.MiB, error) {
	number, unit, ok := splitQuantity(s)
	m := memoryUnit.FindStringSubmatch(unit)
	switch {
	case ok && unit == "":
		return 0, fmt.Errorf("%s has no unit; write %[1]sMiB or %[1]sGiB", s)
	case !ok || m == nil:
		return 0, fmt.Errorf("%q is not an amount of memory; write something like 8GiB, 8g or 512MiB", s)
	}
	mib := number * math.Pow(1024, float64(strings.Index("kmgt", m[1])-1))
	if mib < 1 || mib > math.MaxInt32 {
		return 0, fmt.Errorf("%s is out of range; use at least 1MiB and under 2048TiB", s)
	}
	return wire.MiB(mib), nil
}

// parseShare reads 70% or 0.7.
func parseShare(s string) (float64, error) {
	switch number, unit, ok := splitQuantity(s); {
	case ok && unit == "%":
		return number / 100, nil
	case ok && unit == "" && number > 1:
		return 0, fmt.Errorf("%s is more than the whole; for a percentage write %[1]s%%", s)
	case ok && unit == "":
		return number, nil
	}
	return 0, fmt.Errorf("%q is not a share; write something like 70%% or 0.7", s)
}

// ParseRatio reads 1.5, 1.5x or 150%.
func ParseRatio(s string) (float64, error) {
	switch number, unit, ok := splitQuantity(s); {
	case ok && unit == "%":
		return number / 100, nil
	case ok && (unit == "" || unit == "x" || unit == "×"):
		return number, nil
	}
	return 0, fmt.Errorf("%q is not a ratio; write something like 1.5, with a dot", s)
}

func parseCount(s string) (int, error) {
	n, err := strconv.ParseInt(s, 10, 32)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a count; write a whole number of 1 or more", s)
	}
	return int(n), nil
}

// orOff also reads off, and YAML's other words for it, as zero.
func orOff[T int | float64](parse func(string) (T, error)) func(string) (T, error) {
	return func(s string) (T, error) {
		if slices.Contains([]string{"off", "false", "no", "0"}, strings.ToLower(s)) {
			return 0, nil
		}
		value, err := parse(s)
		if err != nil {
			err = fmt.Errorf("%w, or off", err)
		}
		return value, err
	}
}

func parseDuration(s string) (wire.Duration, error) {
	d, err := time.ParseDuration(strings.Join(strings.Fields(s), ""))
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration; write something like 30s, 5m or 1h30m", s)
	}
	return wire.Duration(d), nil
}

func durationWithin(least, most time.Duration) func(string) (time.Duration, error) {
	return func(s string) (time.Duration, error) {
		d, err := parseDuration(s)
		if err == nil && (d.Std() < least || d.Std() > most) {
			err = fmt.Errorf("%s is out of range; use %v to %v", s, least, most)
		}
		return d.Std(), err
	}
}

func parseVersion(s string) (int, error) {
	if s != strconv.Itoa(Version) {
		return 0, fmt.Errorf("this release reads version %d, and not %q; upgrade Headroom or correct the number", Version, s)
	}
	return Version, nil
}

func oneOf[T any](choices map[string]T) func(string) (T, error) {
	return func(s string) (T, error) {
		choice, ok := choices[strings.ToLower(s)]
		if !ok {
			return choice, fmt.Errorf("%q is not known; use one of %s", s, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
		}
		return choice, nil
	}
}

func parseText(s string) (string, error) {
	if s == "" {
		return "", errors.New("it is empty; give a value or remove the key")
	}
	return s, nil
}

func parseName(s string) (string, error) { return s, wire.CheckName(s) }

// parsePath wants an absolute path, since an agent and an operator's command
// read one file from different directories.
func parsePath(s string) (string, error) {
	if !strings.HasPrefix(s, "/") {
		return "", fmt.Errorf("%q is not an absolute path; start it with /", s)
	}
	return s, nil
}

func parseHostPort(s string) (string, error) {
	_, port, err := net.SplitHostPort(s)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", fmt.Errorf("%q is not an address; write host:port", s)
	}
	return s, nil
}

func parseListen(s string) (string, error) {
	if s == "" {
		return "", nil
	}
	return parseHostPort(s)
}

func parsePathOrURI(text string) (string, error) {
	if u, err := url.Parse(text); err == nil && u.Scheme != "" {
		return text, nil
	}
	return parsePath(text)
}
