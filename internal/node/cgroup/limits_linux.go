package cgroup

import (
	"errors"
	"io/fs"
	"math"
	"strings"

	"k8s.io/utils/cpuset"

	"github.com/headroom-scheduler/headroom/internal/node/kernelfile"
)

// The library can set these limits, but has no call that reads memory.high, a CPU quota or a cpuset.

// unlimited is the value of a limit that is not set.
const unlimited = math.MaxInt64

func readLimit(path string) (int64, error) {
	text, err := kernelfile.Read(path)
	if err != nil {
		return 0, err
	}
	return parseLimit(path, text)
}

// parseLimit knows three ways to say that there is none: "max", "-1", and the largest int64 rounded down to a page.
func parseLimit(path, text string) (int64, error) {
	limit, err := kernelfile.ParseNumber(path, text)
	if word := strings.TrimSpace(text); word == "max" || word == "-1" || limit > unlimited/2 {
		return unlimited, nil
	}
	return limit, err
}

// memoryLimitV2 counts memory.high, beyond which the kernel throttles a cgroup almost to a halt.
func memoryLimitV2(dir string) (int64, error) {
	hard, err := readLimit(dir + "/memory.max")
	if err != nil {
		return 0, err
	}
	high, err := readLimit(dir + "/memory.high")
	return min(hard, high), err
}

// tightestCPUs returns the least that read finds at or above a cgroup. Levels
// where the controller is not enabled lack its files, and set no limit.
func tightestCPUs(at location, read func(dir string) (float64, error)) (float64, error) {
	tightest := math.Inf(1)
	for dir := range at.lineage() {
		cpus, err := read(dir)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return 0, err
		}
		tightest = min(tightest, cpus)
	}
	return tightest, nil
}

func quotaV1(dir string) (float64, error) {
	quota, err := kernelfile.Read(dir + "/cpu.cfs_quota_us")
	if err != nil || quota == "-1\n" {
		return math.Inf(1), err
	}
	period, err := kernelfile.Read(dir + "/cpu.cfs_period_us")
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // A quota without a period is garbled, and not absent.
		return 0, err
	}
	return parseQuota(dir+"/cpu.cfs_period_us and its quota", quota+" "+period)
}

func quotaV2(dir string) (float64, error) {
	text, err := kernelfile.Read(dir + "/cpu.max")
	if err != nil {
		return 0, err
	}
	return parseQuota(dir+"/cpu.max", text)
}

// parseQuota turns a quota and a period, such as "150000 100000", into CPUs.
func parseQuota(path, text string) (float64, error) {
	first, second, _ := strings.Cut(text, " ")
	quota, quotaErr := parseLimit(path, first)
	period, periodErr := kernelfile.ParseNumber(path, second)
	switch {
	case quotaErr != nil || periodErr != nil || quota == 0 || period == 0:
		return 0, kernelfile.Garbled(path, text, "a positive quota and period")
	case quota == unlimited:
		return math.Inf(1), nil
	}
	return float64(quota) / float64(period), nil
}

// countCPUs reads a cpuset. An empty one has not been set up, and limits nothing.
func countCPUs(path string) (float64, error) {
	text, err := kernelfile.Read(path)
	if err != nil {
		return 0, err
	}
	switch cpus, err := cpuset.Parse(strings.TrimSpace(text)); {
	case err != nil:
		return 0, kernelfile.Garbled(path, text, `a list such as "0-3,8"`)
	case cpus.IsEmpty():
		return math.Inf(1), nil
	default:
		return float64(cpus.Size()), nil
	}
}
