package yarn

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	maxFileSize = 4 << 20
	// maxIncludes bounds the files that one file pulls in, which also ends a cycle.
	maxIncludes = 64
)

// element is any element of a Hadoop configuration file. One type serves for all,
// because properties and includes override each other in document order.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []element  `xml:",any"`
}

// field finds a child element or, in Hadoop's short form, an attribute.
func (e element) field(name string) (string, bool) {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			return strings.TrimSpace(child.Text), true
		}
	}
	for _, attr := range e.Attrs {
		if attr.Name.Local == name {
			return strings.TrimSpace(attr.Value), true
		}
	}
	return "", false
}

// loader reads one configuration file, and those that it includes, into props.
type loader struct {
	props    properties
	includes int
}

func (l *loader) load(path string, root element) error {
	switch root.XMLName.Local {
	case "property":
		name, _ := root.field("name")
		value, _ := root.field("value")
		final, _ := root.field("final")
		l.props.set(name, value, final == "true")
	case "include":
		return l.include(path, root)
	case "configuration", "fallback":
		for _, child := range root.Children {
			if err := l.load(path, child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *loader) include(from string, include element) error {
	if l.includes++; l.includes > maxIncludes {
		return fmt.Errorf("%s: more than %d includes; look for a file that includes itself", from, maxIncludes)
	}
	href, _ := include.field("href")
	path := localPath(href)
	if strings.Contains(path, "://") {
		return fmt.Errorf("%s: include %q: only local files can be included", from, href)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	root, err := parseFile(path)
	if err == nil {
		return l.load(path, root)
	}
	for _, child := range include.Children {
		if child.XMLName.Local == "fallback" && errors.Is(err, fs.ErrNotExist) {
			return l.load(from, child)
		}
	}
	return fmt.Errorf("%s: include: %w", from, err)
}

func parseFile(path string) (element, error) {
	file, err := os.Open(path)
	if err != nil {
		return element{}, err
	}
	defer file.Close() //nolint:errcheck // Only read.
	data, err := readAtMost(file, maxFileSize)
	if err != nil {
		return element{}, fmt.Errorf("%s: %w", path, err)
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	// Files declare ISO-8859-1 or US-ASCII now and then, and hold ASCII.
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var root element
	if err := decoder.Decode(&root); err != nil {
		return element{}, fmt.Errorf("%s is not a Hadoop configuration file: %w", path, err)
	}
	return root, nil
}

// localPath strips the file: scheme, which Hadoop allows on any local path.
func localPath(uri string) string {
	if path, ok := strings.CutPrefix(uri, "file:"); ok {
		return filepath.Clean(path)
	}
	return uri
}
