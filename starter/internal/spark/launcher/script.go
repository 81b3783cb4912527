package launcher

import (
	"bytes"
	"debug/buildinfo"
	"io"
	"os"
	"regexp"
	"runtime/debug"
)

// What a script does, outside its comments.
var (
	callsHeadroom = regexp.MustCompile(`(?m)^[^#\n]*((?i:headroom)\S*\s+spark\s+submit\b|\$\{?\w+\}?"?\s+spark\s+submit\s+(--|"?\$[@*{]))`)
	callsSpark    = regexp.MustCompile(`(?m)^[^#\n]*org\.apache\.spark\.deploy\.SparkSubmit\b`)
	addsToJobs    = regexp.MustCompile(`(?m)^[^#\n]*?(--jars|spark\.jars|spark\.plugins|--properties-file)([^.\w]|$)`)
)

// isHeadroom recognises a link to this program, a copy of any version, and a script that plainly calls it.
func isHeadroom(path string) bool {
	if theirs, err := buildinfo.ReadFile(path); err == nil {
		ours, ok := debug.ReadBuildInfo()
		return ok && theirs.Path == ours.Main.Path
	}
	return callsHeadroom.Match(script(path))
}

// Adds returns the setting by which a site's wrapper may give jobs jars or plugins, or "".
// Spark keeps only the last of each, and Headroom's would come later.
func Adds(path string) string {
	if match := addsToJobs.FindSubmatch(script(path)); match != nil {
		return string(match[1])
	}
	return ""
}

// script returns the start of a program, if that is text. What cannot be read is left to exec.
func script(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, 64<<10))
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return nil
	}
	return text
}
