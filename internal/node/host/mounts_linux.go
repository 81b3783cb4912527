package host

import (
	"fmt"
	"os"
	"strings"

	"github.com/moby/sys/mountinfo"
)

func parseMountinfo(path string) ([]mount, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()

	infos, err := mountinfo.GetMountsFromReader(file, mountinfo.FSTypeFilter("cgroup", "cgroup2", "proc"))
	if err != nil {
		return nil, fmt.Errorf("parse %s: %w", path, err)
	}
	mounts := make([]mount, len(infos))
	for i, info := range infos {
		mounts[i] = mount{info.FSType, info.Mountpoint, info.Root, strings.Split(info.VFSOptions, ",")}
	}
	return mounts, nil
}
