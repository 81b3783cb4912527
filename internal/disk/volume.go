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
}

// Volumes groups local dirs by filesystem, in the order given. One bad dir does not
// hide the others: it returns those that it could read, beside the error.
func Volumes(localDirs []string) ([]Volume, error) {
	var (
		volumes []Volume
		devices []device // of volumes
		seen    = map[[2]uint64]bool{}
		errs    []error
	)
	for _, dir := range localDirs {
		stat, volume, err := readVolume(dir)
		if err != nil {
			errs = append(errs, fmt.Errorf("read the disk of %s: %w; check yarn.nodemanager.local-dirs", dir, err))
			continue
		}
		// A dir that is listed under two names would be measured twice.
		identity := [2]uint64{uint64(deviceOf(&stat)), stat.Ino}
		if seen[identity] {
			continue
		}
		seen[identity] = true
		if i := slices.Index(devices, deviceOf(&stat)); i >= 0 {
			volumes[i].Dirs = append(volumes[i].Dirs, dir)
		} else {
			volumes, devices = append(volumes, volume), append(devices, deviceOf(&stat))
		}
	}
	return volumes, errors.Join(errs...)
}

func readVolume(dir string) (stat unix.Stat_t, v Volume, err error) {
	if err := uninterrupted(func() error { return unix.Stat(dir, &stat) }); err != nil {
		return stat, v, err
	}
	if !isDirectory(&stat) {
		return stat, v, unix.ENOTDIR
	}
	var fs unix.Statfs_t
	if err := uninterrupted(func() error { return unix.Statfs(dir, &fs) }); err != nil {
		return stat, v, err
	}
	if fs.Blocks == 0 {
		return stat, v, errors.New("its filesystem reports no size")
	}
	v.Dirs = []string{dir}
	v.Total.Bytes = int64(fs.Blocks) * blockSize(&fs)
	v.Used.Bytes = v.Total.Bytes - int64(fs.Bavail)*blockSize(&fs)
	if inodes := int64(fs.Files); inodes > 0 { // "No limit" is 0 on most filesystems, and all ones on some.
		v.Total.Inodes, v.Used.Inodes = inodes, max(inodes-int64(fs.Ffree), 0)
	}
	return stat, v, nil
}
