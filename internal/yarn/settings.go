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

// settings are the properties in files or in a running daemon, so that both are read by the same rules.
// After the first error every property reads as unset, so check err before using anything that was read.
type settings struct {
	// lookup returns "" for a property that is not set.
	lookup func(name string) (string, error)
	err    error
}

func (s *settings) text(name string) (value string) {
	if s.err == nil {
		value, s.err = s.lookup(name)
	}
	return value
}

func (s *settings) is(name, value string) bool { return strings.EqualFold(s.text(name), value) }

func (s *settings) fail(format string, args ...any) {
	s.err = cmp.Or(s.err, fmt.Errorf(format, args...))
}

const keyNodeMemory = "yarn.nodemanager.resource.memory-mb"

// baseline follows NodeManagerHardwareUtils.getNodeResources.
func (s *settings) baseline() (wire.Size, error) {
	memory := s.nodeResource("memory-mb", keyNodeMemory, 8192)
	vcores := s.nodeResource("vcores", "yarn.nodemanager.resource.cpu-vcores", 8)
	if s.err != nil {
		return wire.Size{}, s.err
	}
	return wire.Size{Memory: wire.MiB(memory), VCores: vcores}, nil
}

func (s *settings) nodeResource(resource, key string, fallback int) int {
	const keyDetect = "yarn.nodemanager.resource.detect-hardware-capabilities"

	if override := "yarn.nodemanager.resource-type." + resource; s.text(override) != "" {
		s.fail("%s overrides %s, and Headroom does not read it; state the baseline in Headroom's config", override, key)
	}
	if amount := s.amount(unset, key); amount != unset {
		return amount
	}
	if s.is(keyDetect, "true") {
		s.fail("%w (%s); set %s, or state the baseline in Headroom's config", ErrBaselineDetected, keyDetect, key)
	}
	return fallback
}

// scheduler reads the scheduler's settings. CapacityScheduler's calculator is
// not among the ResourceManager's own properties, so dominant is asked for it.
func (s *settings) scheduler(dominant func() (bool, error)) (Scheduler, error) {
	scheduler := Scheduler{
		Minimum: s.allocation("minimum", wire.Size{Memory: 1024, VCores: 1}),
		Maximum: s.allocation("maximum", wire.Size{Memory: 8192, VCores: 4}),
	}
	switch class := s.text("yarn.resourcemanager.scheduler.class"); {
	case s.err != nil:
	case strings.HasSuffix(class, ".FairScheduler"):
		// Its policy orders the queues. Placement checks every resource regardless.
		scheduler.CountsVCores, scheduler.Fair, scheduler.Preempts = true, true, true
	case class == "" || strings.HasSuffix(class, ".CapacityScheduler"):
		scheduler.CountsVCores, s.err = dominant()
		scheduler.Preempts = s.is("yarn.resourcemanager.scheduler.monitor.enable", "true")
		if scheduler.Preempts && !scheduler.CountsVCores {
			scheduler.Tolerance = s.tolerance()
		}
	}
	if s.err != nil {
		return Scheduler{}, s.err
	}
	return scheduler, nil
}

// tolerance is that of CapacityScheduler's preemption monitor. Each round it takes
// a share of the excess, which the default calculator rounds to the nearest MiB.
func (s *settings) tolerance() wire.MiB {
	text := s.text("yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor")
	if share, err := strconv.ParseFloat(cmp.Or(text, "0.2"), 64); err == nil && share > 0 {
		return wire.MiB(math.Ceil(0.5/share)) - 1
	}
	return 0
}

// allocation reads the "minimum" or "maximum" allocation.
func (s *settings) allocation(bound string, fallback wire.Size) wire.Size {
	memory := s.amount(int(fallback.Memory),
		"yarn.resource-types.memory-mb."+bound+"-allocation", "yarn.scheduler."+bound+"-allocation-mb")
	vcores := s.amount(fallback.VCores,
		"yarn.resource-types.vcores."+bound+"-allocation", "yarn.scheduler."+bound+"-allocation-vcores")
	return wire.Size{Memory: wire.MiB(memory), VCores: vcores}
}

// unset is how Hadoop writes "use the default" in a number.
const unset = -1

// amount reads the first of keys that is set. Zero is an amount: FairScheduler
// allows it as a minimum, and a NodeManager that runs nothing has it as its size.
func (s *settings) amount(fallback int, keys ...string) int {
	for _, key := range keys {
		text := s.text(key)
		if text == "" {
			continue
		}
		amount, err := strconv.ParseInt(text, 10, 32)
		if err != nil || amount < unset {
			s.fail("%s is %q; set it to a whole number, without a unit", key, text)
		} else if amount != unset {
			return int(amount)
		}
	}
	return fallback
}
