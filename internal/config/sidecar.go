package config

import (
	"fmt"
	"strconv"
)

// maxSocketPath is what a socket's address holds on every platform.
const maxSocketPath = 103

// Sidecar holds the settings of an agent that shares a pod with its NodeManager.
type Sidecar struct {
	// Socket turns sidecar mode on.
	Socket    string
	UIDs      []uint32
	LimitsDir string
	// Margin is the share of the memory limit that does not count as the node's.
	Margin float64
}

func (s *Sidecar) decoder() decoder {
	return section(keys{
		"socket":     scalar(&s.Socket, parseSocket),
		"uids":       scalars(&s.UIDs, parseUID),
		"limits_dir": scalar(&s.LimitsDir, parsePath),
		"margin":     scalar(&s.Margin, parseMargin),
	})
}

func parseSocket(s string) (string, error) {
	if len(s) > maxSocketPath {
		return "", fmt.Errorf("a socket's path has at most %d bytes; choose a shorter one", maxSocketPath)
	}
	return parsePath(s)
}

func parseUID(s string) (uint32, error) {
	uid, err := strconv.ParseUint(s, 10, 32)
	if err != nil {
		return 0, fmt.Errorf("%q is not a user id; write the number that `id -u` prints", s)
	}
	return uint32(uid), nil
}

func parseMargin(s string) (float64, error) {
	share, err := parseShare(s)
	if err == nil && (share < 0 || share > 0.5) {
		return 0, fmt.Errorf("%s is not between 0%% and 50%%", s)
	}
	return share, err
}
