package policy

import (
	"slices"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/policywire"
)

// Volume is a filesystem that holds some of YARN's local directories.
type Volume struct {
	Dirs  []string `json:"dirs"`
	Used  Space    `json:"used"`
	Total Space    `json:"total"`
	// Users are measured only on a volume that is over the threshold.
	Users []DiskUser `json:"holders,omitempty"`
	// Unmeasured is true without a recent walk that could read everything, so Users may lack some.
	Unmeasured bool `json:"unmeasured,omitempty"`
	// Unanswered is true of a disk that hangs. Its amounts are unknown.
	Unanswered bool `json:"unanswered,omitempty"`
}

// Space is an amount of disk. A total of zero is no limit.
type Space struct {
	Disk   wire.MiB `json:"disk_mb"`
	Inodes int64    `json:"inodes"`
}

// DiskUser is an application that has files on a volume.
type DiskUser struct {
	App string `json:"app"`
	Space
	Priority       int      `json:"priority"`
	Queue          string   `json:"queue,omitempty"`
	PossibleQueues []string `json:"possible_queues,omitempty"` // as in Container
	Tags           []string `json:"tags,omitempty"`
	Unranked       bool     `json:"unranked,omitempty"`
	// Dying is true once it has ended. The NodeManager will delete its files.
	Dying bool `json:"dying,omitempty"`
}

// Fill returns an amount's share of the volume, in what the volume has less of.
func (v Volume) Fill(amount Space) (fill float64, of string) {
	if Quotient(float64(v.Used.Inodes), float64(v.Total.Inodes)) > Quotient(float64(v.Used.Disk), float64(v.Total.Disk)) {
		return Quotient(float64(amount.Inodes), float64(v.Total.Inodes)), "inodes"
	}
	return Quotient(float64(amount.Disk), float64(v.Total.Disk)), "space"
}

// Full is the share of the volume's bytes or inodes that is used, whichever is larger.
func (v Volume) Full() float64 {
	full, _ := v.Fill(v.Used)
	return full
}

// SummarizeDisks reduces volumes to what a reading says of them. It is nil if none has answered.
func SummarizeDisks(volumes []Volume, cutoff float64) *capacitywire.Disks {
	var known []float64
	for _, v := range volumes {
		if !v.Unanswered {
			known = append(known, v.Full())
		}
	}
	if len(known) == 0 {
		return nil
	}
	slices.Sort(known)
	unanswered, middle := len(volumes)-len(known), len(volumes)/2
	disks := &capacitywire.Disks{Fullest: known[len(known)-1], Half: append(make([]float64, unanswered), known...)[middle], Cutoff: cutoff}
	if unanswered > 0 {
		disks.HalfAtMost = append(known, slices.Repeat([]float64{1}, unanswered)...)[middle]
	}
	return disks
}

// cutoffMargin keeps the threshold under the NodeManager's own, however that is set.
const cutoffMargin = 0.03

// DiskThreshold is the share at which a volume is too full. It reports false if none is.
func DiskThreshold(disks *capacitywire.Disks, rules policywire.Rules) (float64, bool) {
	threshold := rules.Disk.Threshold
	if disks != nil && disks.Cutoff > cutoffMargin {
		threshold = min(threshold, disks.Cutoff-cutoffMargin)
	}
	return threshold, threshold > 0
}
