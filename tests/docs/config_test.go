package docs

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/config"
)

const configIntro = "# Config keys\n\n" +
	"Every key is optional. A value after `=` is the default. A value after \"e.g.\" is an example, for a key that is otherwise detected or off.\n" +
	"`headroom config default` prints these keys as a file, and [Configuration](configuration.md) says how to write values.\n\n"

// key is one line of the default config.
type key struct {
	path           []string
	value, comment string
	// example is true if the line is commented out.
	example bool
	// above is the comment on the line before.
	above string
}

// keyLine matches a key that is set or commented out, with its value and its comment.
var keyLine = regexp.MustCompile(`^( *)(# )?( *(?:- )?)([a-z_]+):(?: +([^# ].*?))?(?: +# (.*))?$`)

func defaultKeys() (keys []key) {
	var path []string
	var indents []int
	above := ""
	for line := range strings.SplitSeq(config.Template, "\n") {
		m := keyLine.FindStringSubmatch(line)
		if m == nil {
			above = strings.TrimLeft(line, "# ")
			continue
		}
		indent := len(m[1]) + len(m[3])
		depth, _ := slices.BinarySearch(indents, indent)
		path, indents = append(path[:depth], m[4]), append(indents[:depth], indent)
		keys = append(keys, key{path: slices.Clone(path), value: m[5], comment: m[6], example: m[2] != "", above: above})
		above = ""
	}
	return keys
}

func TestTheConfigPageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(configIntro)
	for _, k := range defaultKeys() {
		if len(k.path) == 1 && k.value == "" {
			fmt.Fprintf(&page, "\n## %s\n\n", k.path[0])
			if k.above != "" {
				fmt.Fprintf(&page, "%s\n\n", k.above)
			}
			continue
		}
		line := fmt.Sprintf("%s- `%s`", strings.Repeat("  ", max(0, len(k.path)-2)), k.path[len(k.path)-1])
		switch {
		case k.value == "":
		case k.example:
			line += ", e.g. `" + k.value + "`"
		default:
			line += " = `" + k.value + "`"
		}
		if k.comment != "" {
			line += ": " + k.comment
		}
		fmt.Fprintln(&page, line)
	}
	checkGenerated(t, "config-keys.md", page.String())
}

// The parser answers an unknown key with all keys of its section, which is how this test reads the schema.
func TestTheDefaultConfigHasEveryKey(t *testing.T) {
	sections, listed := [][]string{nil}, map[string]bool{}
	for _, k := range defaultKeys() {
		listed[strings.Join(k.path, ".")] = true
		// A class repeats the policy's keys.
		if k.value == "" && !slices.Contains(k.path, "classes") {
			sections = append(sections, k.path)
		}
	}
	for _, section := range sections {
		file := "{xxxxxxxxxxxx: 1}"
		for _, name := range slices.Backward(section) {
			file = "{" + name + ": " + file + "}"
		}
		_, err := config.Parse("unknown.yaml", []byte(file))
		_, known, ok := strings.Cut(fmt.Sprint(err), "use one of ")
		if !ok {
			t.Fatalf("%s does not list the known keys: %v", file, err)
		}
		for name := range strings.SplitSeq(known, ", ") {
			if path := strings.Join(append(slices.Clone(section), name), "."); !listed[path] {
				t.Errorf("internal/config/default.yaml lacks %s", path)
			}
		}
	}
}
