package launcher

import (
	"debug/buildinfo"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// isHeadroom recognises a link to this program, a copy of any version, and a shell script that calls it.
func isHeadroom(path string) bool {
	if theirs, err := buildinfo.ReadFile(path); err == nil {
		ours, ok := debug.ReadBuildInfo()
		return ok && theirs.Path == ours.Main.Path
	}
	return slices.ContainsFunc(commands(path), func(words []string) bool {
		for i := 2; i < len(words) && words[0] != "echo"; i++ {
			if program := strings.ToLower(words[i-2]); words[i-1] == "spark" && words[i] == "submit" {
				return program == "" || strings.Contains(program, "headroom")
			}
		}
		return false
	})
}

// isSparksOwn recognises the script that comes with Spark.
func isSparksOwn(path string) bool {
	return slices.Contains(slices.Concat(commands(path)...), "org.apache.spark.deploy.SparkSubmit")
}

// commands returns the words of each command in a shell script. A word with quotes or variables is "".
// A program in another language has no commands, so it counts as a wrapper, which [Find] calls only once.
func commands(path string) (all [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(programText(path)), path)
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			var words []string
			for _, word := range call.Args {
				words = append(words, word.Lit())
			}
			all = append(all, words)
		}
	}
	return all
}

// Adds returns the setting by which a site's wrapper may give jobs jars or plugins, or "". Spark keeps
// only the last value of each, and Headroom's would come later. The wrapper may be in any language and may
// build its arguments in any way, so every mention counts, except on a line that is a comment.
func Adds(path string) string {
	isSeparator := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '.' && c != '-' }
	for line := range strings.Lines(programText(path)) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, isSeparator) {
			for _, setting := range []string{"--jars", "spark.jars", "spark.plugins", "--properties-file"} {
				if strings.HasSuffix(word, setting) { // as in -Dspark.jars
					return setting
				}
			}
		}
	}
	return ""
}

// programText returns the start of a program. A program that cannot be read has none: if it cannot be run either, exec says so.
func programText(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 64<<10)) // What was read before an error still counts.
	return strings.ToValidUTF8(string(text), "?")
}
