package sparklog

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	maxEvidence = 300
	traceback   = "Traceback (most recent call last):"
)

var colours = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)

func head(text string, n int) string { return text[:min(n, len(text))] }

// excerpt makes a log's text fit to keep and to print: short, valid, free of
// control characters, and no longer holding on to the line that it came from.
func excerpt(text string) string {
	return strings.Clone(strings.TrimSpace(printable(strings.ToValidUTF8(head(text, maxEvidence), ""))))
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, text)
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// stripPrefixes removes what terminals and log collectors put around a line.
func stripPrefixes(line string) string {
	if strings.Contains(line, "\x1b") {
		line = colours.ReplaceAllString(line, "")
	}
	if len(line) > 30 && line[10] == 'T' && line[29:31] == "Z " { // kubectl and docker, with --timestamps
		line = line[31:]
	}
	if airflow := "} INFO - "; strings.HasPrefix(line, "[") {
		if at := strings.Index(head(line, 120), airflow); at >= 0 {
			line = line[at+len(airflow):]
		}
	}
	for strings.HasPrefix(line, "[Stage ") { // Spark's progress bar ends no line
		_, line, _ = strings.Cut(line, "]")
	}
	return line
}

// level returns the log4j level of a line that starts an entry, whatever the layout, or else "".
func level(line string) string {
	if line == "" || line[0] == ' ' || line[0] == '\t' || strings.HasPrefix(line, "Caused by: ") {
		return ""
	}
	for word := range strings.SplitSeq(head(line, 120), " ") {
		switch word := strings.Trim(word, "[]|"); word {
		case "TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL":
			return word
		}
	}
	return ""
}
