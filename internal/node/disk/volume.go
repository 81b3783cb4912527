// Package disk tells how full the NodeManager's local disks are, and which
// applications fill them. It only reads, and decides nothing.
package disk

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// Amount is a quantity of both things that a filesystem can run out of.
type Amount struct{ Bytes, Inodes int64 }

// Volume is the local dirs that share one filesystem.
type Volume struct {
	Dirs []string
	// Used.Bytes is what the NodeManager holds against its cutoff: the total less what is
	// usable, so blocks reserved for root count as used. Total.Inodes is 0 where the
	// filesystem has no limit.
	Used, Total Amount
	// Device identifies the filesystem, and Inode the first of Dirs on it.
	Device, Inode uint64
}

// Read returns the volume of one local dir. A failing disk can block it for good.
func Read(dir string) (Volume, error) {
	v, err := readVolume(dir)
	if err != nil {
		return Volume{}, fmt.Errorf("read the disk of %s: %w; check yarn.nodemanager.local-dirs", dir, err)
	}
	return v, nil
}

// Group joins those results of Read that share a filesystem, in the order given.
func Group(dirs []Volume) (volumes []Volume) {
	seen := map[[2]uint64]bool{}
	for _, dir := range dirs {
		// A dir that is listed under two names would be measured twice.
		identity := [2]uint64{dir.Device, dir.Inode}
		if seen[identity] {
			continue
		}
		seen[identity] = true
		if i := slices.IndexFunc(volumes, func(v Volume) bool { return v.Device == dir.Device }); i >= 0 {
			volumes[i].Dirs = slices.Concat(volumes[i].Dirs, dir.Dirs)
		} else {
			volumes = append(volumes, dir)
		}
	}
	return volumes
}

func readVolume(dir string) (v Volume, _ error) {
	var stat unix.Stat_t
	if err := uninterrupted(func() error { return unix.Stat(dir, &stat) }); err != nil {
		return v, err
	}
	if !isDirectory(&stat) {
		return v, unix.ENOTDIR
	}
	var fs unix.Statfs_t
	if err := uninterrupted(func() error { return unix.Statfs(dir, &fs) }); err != nil {
		return v, err
	}
	if fs.Blocks == 0 {
		return v, errors.New("its filesystem reports no size")
	}
	v.Dirs, v.Device, v.Inode = []string{dir}, uint64(stat.Dev), stat.Ino //nolint:unconvert // Dev is narrower on some systems.
	v.Total.Bytes = int64(fs.Blocks) * blockSize(&fs)
	v.Used.Bytes = v.Total.Bytes - int64(fs.Bavail)*blockSize(&fs)
	if inodes := int64(fs.Files); inodes > 0 { // "No limit" is 0 on most filesystems, and all ones on some.
		v.Total.Inodes, v.Used.Inodes = inodes, max(inodes-int64(fs.Ffree), 0)
	}
	return v, nil
}
