package yarn

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// ErrBaselineDetected means that the NodeManager works out its own size, so the
// configuration does not tell it.
var ErrBaselineDetected = errors.New("the NodeManager sizes itself from the hardware")

// Scheduler is what Headroom needs to know of the ResourceManager's scheduler.
type Scheduler struct {
	// Minimum and Maximum bound one container's request, as configured. YARN
	// lowers the maximum in force to the size of the largest node; this one stays.
	Minimum, Maximum wire.Size
	// CountsVCores says that a node with no vcores left gets no more containers.
	// That holds under CapacityScheduler with the dominant calculator, and under
	// FairScheduler with any policy.
	CountsVCores bool
	// Fair is true of FairScheduler.
	Fair bool
	// Preempts says that a node which is lowered under its allocation can cost containers their lives.
	// That holds under CapacityScheduler with its monitor on, and is assumed under FairScheduler.
	Preempts bool
	// Tolerance is how far the cluster's total can be under its allocation without the monitor acting.
	Tolerance wire.MiB
}

// settings looks up a property, in files or in a running daemon, so that both are
// read by the same rules. A property that is not set is "".
type settings func(name string) (string, error)

const keyNodeMemory = "yarn.nodemanager.resource.memory-mb"

// baseline follows NodeManagerHardwareUtils.getNodeResources.
func (s settings) baseline() (wire.Size, error) {
	memory, err := s.nodeResource("memory-mb", keyNodeMemory, 8192)
	if err != nil {
		return wire.Size{}, err
	}
	vcores, err := s.nodeResource("vcores", "yarn.nodemanager.resource.cpu-vcores", 8)
	if err != nil {
		return wire.Size{}, err
	}
	return wire.Size{Memory: wire.MiB(memory), VCores: vcores}, nil
}

func (s settings) nodeResource(resource, key string, fallback int) (int, error) {
	const keyDetect = "yarn.nodemanager.resource.detect-hardware-capabilities"

	overrideKey := "yarn.nodemanager.resource-type." + resource
	override, err := s(overrideKey)
	if err != nil {
		return 0, err
	}
	if override != "" {
		return 0, fmt.Errorf("%s overrides %s, and Headroom does not read it; state the baseline in Headroom's config", overrideKey, key)
	}
	amount, err := s.amount(unset, key)
	if err != nil || amount != unset {
		return amount, err
	}
	detect, err := s(keyDetect)
	if err != nil {
		return 0, err
	}
	if strings.EqualFold(detect, "true") {
		return 0, fmt.Errorf("%w (%s); set %s, or state the baseline in Headroom's config", ErrBaselineDetected, keyDetect, key)
	}
	return fallback, nil
}

// scheduler reads the scheduler's settings. CapacityScheduler's calculator is
// not among the ResourceManager's own properties, so dominant is asked for it.
func (s settings) scheduler(dominant func() (bool, error)) (Scheduler, error) {
	minimum, err := s.allocation("minimum", wire.Size{Memory: 1024, VCores: 1})
	if err != nil {
		return Scheduler{}, err
	}
	maximum, err := s.allocation("maximum", wire.Size{Memory: 8192, VCores: 4})
	if err != nil {
		return Scheduler{}, err
	}
	class, err := s("yarn.resourcemanager.scheduler.class")
	if err != nil {
		return Scheduler{}, err
	}
	scheduler := Scheduler{Minimum: minimum, Maximum: maximum}
	switch {
	case strings.HasSuffix(class, ".FairScheduler"):
		// Its policy orders the queues. Placement checks every resource regardless.
		scheduler.CountsVCores, scheduler.Fair, scheduler.Preempts = true, true, true
	case class == "" || strings.HasSuffix(class, ".CapacityScheduler"):
		if scheduler.CountsVCores, err = dominant(); err != nil {
			return Scheduler{}, err
		}
		return s.withMonitor(scheduler)
	}
	return scheduler, nil
}

// withMonitor adds what CapacityScheduler's preemption monitor does.
func (s settings) withMonitor(scheduler Scheduler) (Scheduler, error) {
	enabled, err := s("yarn.resourcemanager.scheduler.monitor.enable")
	if scheduler.Preempts = strings.EqualFold(enabled, "true"); err != nil || !scheduler.Preempts || scheduler.CountsVCores {
		return scheduler, err
	}
	// Each round it takes this share of the excess, which the default calculator rounds to the nearest MiB.
	text, err := s("yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor")
	if share, parseErr := strconv.ParseFloat(cmp.Or(text, "0.2"), 64); parseErr == nil && share > 0 {
		scheduler.Tolerance = wire.MiB(math.Ceil(0.5/share)) - 1
	}
	return scheduler, err
}

// allocation reads the "minimum" or "maximum" allocation.
func (s settings) allocation(bound string, fallback wire.Size) (wire.Size, error) {
	memory, err := s.amount(int(fallback.Memory),
		"yarn.resource-types.memory-mb."+bound+"-allocation", "yarn.scheduler."+bound+"-allocation-mb")
	if err != nil {
		return wire.Size{}, err
	}
	vcores, err := s.amount(fallback.VCores,
		"yarn.resource-types.vcores."+bound+"-allocation", "yarn.scheduler."+bound+"-allocation-vcores")
	if err != nil {
		return wire.Size{}, err
	}
	return wire.Size{Memory: wire.MiB(memory), VCores: vcores}, nil
}

// unset is how Hadoop writes "use the default" in a number.
const unset = -1

// amount reads the first of keys that is set. Zero is an amount: FairScheduler
// allows it as a minimum, and a NodeManager that runs nothing has it as its size.
func (s settings) amount(fallback int, keys ...string) (int, error) {
	for _, key := range keys {
		text, err := s(key)
		if err != nil {
			return 0, err
		}
		if text == "" {
			continue
		}
		amount, err := strconv.ParseInt(text, 10, 32)
		if err != nil || amount < unset {
			return 0, fmt.Errorf("%s is %q; set it to a whole number, without a unit", key, text)
		}
		if amount != unset {
			return int(amount), nil
		}
	}
	return fallback, nil
}
