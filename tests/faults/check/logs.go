package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-scheduler/headroom/internal/audit"
	"github.com/headroom-scheduler/headroom/internal/wire"
)

// ReadAudit adds the records of an audit file, and those that it did not take, from its writer's log in JSON.
func (e *Evidence) ReadAudit(file, log string) {
	var spilled []string
	for line := range strings.Lines(log) {
		var entry struct{ Record string }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Record != "" {
			spilled = append(spilled, entry.Record)
		}
	}
	e.Spilled += len(spilled)
	lines := slices.Clone(spilled)
	for line := range strings.Lines(file) {
		// A full disk may take the beginning of a record.
		line = strings.TrimSpace(line)
		if !slices.ContainsFunc(spilled, func(whole string) bool { return strings.HasPrefix(whole, line) }) && line != "" {
			lines = append(lines, line)
		}
	}
	for _, line := range lines {
		var record audit.Record
		if json.Unmarshal([]byte(line), &record) != nil {
			e.Damaged = append(e.Damaged, line)
		} else {
			e.Records = append(e.Records, record)
		}
	}
}

// Unskew puts the records in order, and corrects those whose writer's clock was ahead by one of
// some steps. The steps must be further from each other, and from zero, than the run is long.
func (e *Evidence) Unskew(steps []time.Duration) {
	for i, record := range e.Records {
		for _, step := range steps {
			if at := record.Time.Add(-step); e.Has(at) {
				e.Records[i].Time = at
				e.Skewed++
			}
		}
	}
	slices.SortStableFunc(e.Records, func(a, b audit.Record) int { return a.Time.Compare(b.Time) })
}

const (
	stamp    = `(?m)^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) .*`
	resource = `<memory:(\d+), vCores:(\d+)>`
)

var (
	sizeLine = regexp.MustCompile(stamp + `(?:Update resource on node: \S+ from: ` + resource + `, to: ` + resource + ` in (-?\d+) ms` +
		`|registered with capability: ` + resource + `)`)
	preemptedLine  = regexp.MustCompile(stamp + `Send MARK_CONTAINER_FOR_KILLABLE to (\w+)`)
	terminatedLine = regexp.MustCompile(stamp + ` (\w+) signal request GRACEFUL_SHUTDOWN`)
	killedLine     = regexp.MustCompile(stamp + `Container (\w+) transitioned from RUNNING to (?:KILLING|EXITED_WITH_FAILURE)`)
)

// ReadYARN adds what the logs of a ResourceManager and of its one NodeManager say.
func (e *Evidence) ReadYARN(resourceManager, nodeManager string) error {
	for _, m := range sizeLine.FindAllStringSubmatch(resourceManager, -1) {
		s := Size{Time: timeOf(m[1]), From: sizeOf(m[2], m[3]), To: sizeOf(m[4], m[5]), Timeout: time.Duration(number(m[6])) * time.Millisecond}
		if m[7] != "" {
			s.Registered, s.To = true, sizeOf(m[7], m[8])
		}
		e.Sizes = append(e.Sizes, s)
	}
	e.Terminated, e.Killed = containerEvents(terminatedLine, nodeManager), containerEvents(killedLine, nodeManager)
	for _, b := range containerEvents(preemptedLine, resourceManager) {
		// YARN logs this again at each heartbeat, until the container has gone.
		if !slices.ContainsFunc(e.Preempted, func(p ContainerEvent) bool { return p.Container == b.Container }) {
			e.Preempted = append(e.Preempted, b)
		}
	}

	// Each size starts from the one before, or lines have been missed.
	if len(e.Sizes) == 0 {
		return errors.New("the ResourceManager's log has no size; its wording may have changed")
	}
	for i, s := range e.Sizes {
		if !s.Registered && !slices.ContainsFunc(e.Sizes[max(0, i-2):i], func(before Size) bool { return before.To == s.From }) {
			return fmt.Errorf("the ResourceManager's log does not say how the node came to have %v at %v", s.From, s.Time)
		}
	}
	return nil
}

func containerEvents(line *regexp.Regexp, log string) (all []ContainerEvent) {
	for _, m := range line.FindAllStringSubmatch(log, -1) {
		all = append(all, ContainerEvent{timeOf(m[1]), m[2]})
	}
	return all
}

// The patterns let through only what these can read, or nothing.

func timeOf(text string) time.Time {
	t, _ := time.ParseInLocation("2006-01-02 15:04:05,000", text, time.Local)
	return t
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func sizeOf(memory, vcores string) wire.Size {
	return wire.Size{Memory: wire.MiB(number(memory)), VCores: number(vcores)}
}
