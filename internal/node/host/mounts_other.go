//go:build !linux

package host

import (
	"errors"
	"fmt"
	"os"
)

// parseMountinfo refuses rather than ignores a mountinfo, which would make a
// container's fixtures read as a host's.
func parseMountinfo(path string) ([]mount, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("parse %s: %w; run this on Linux", path, errors.ErrUnsupported)
}
