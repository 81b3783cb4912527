// Package wire holds what crosses a process boundary or outlives one: payloads,
// and the names and ids of workflows, activities and queues.
//
// Its JSON is stored in workflow histories and pinned by golden files, so fields
// are only ever added. It imports nothing else of Headroom's.
package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"time"
)

// MiB is an amount of memory. YARN calls the same unit MB. It is signed, because
// a shrunken node has less than nothing available.
type MiB int64

// GiB is 1,024 MiB.
const GiB MiB = 1024

// MiBOf converts bytes, rounding down.
func MiBOf(bytes int64) MiB { return MiB(bytes >> 20) }

// Bytes converts to bytes.
func (m MiB) Bytes() int64 { return int64(m) << 20 }

func (m MiB) String() string {
	if m != 0 && m%GiB == 0 {
		return fmt.Sprintf("%d GiB", int64(m/GiB))
	}
	return fmt.Sprintf("%d MiB", int64(m))
}

// UnmarshalJSON also takes a fraction, as scripts write them, and rounds it.
func (m *MiB) UnmarshalJSON(data []byte) error {
	value := float64(*m)
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	if math.Abs(value) > 1<<40 {
		return &json.UnmarshalTypeError{Value: "number " + string(data), Type: reflect.TypeFor[MiB]()}
	}
	*m = MiB(math.Round(value))
	return nil
}

// Size is an amount that YARN schedules: a node's capacity, or a request.
type Size struct {
	Memory MiB `json:"memory_mb"`
	VCores int `json:"vcores"`
}

// Min takes the smaller of each resource.
func (s Size) Min(o Size) Size { return Size{min(s.Memory, o.Memory), min(s.VCores, o.VCores)} }

// Max takes the larger of each resource.
func (s Size) Max(o Size) Size { return Size{max(s.Memory, o.Memory), max(s.VCores, o.VCores)} }

// Or fills in the resources that are zero.
func (s Size) Or(o Size) Size { return Size{cmp.Or(s.Memory, o.Memory), cmp.Or(s.VCores, o.VCores)} }

// Plus adds each resource.
func (s Size) Plus(o Size) Size { return Size{s.Memory + o.Memory, s.VCores + o.VCores} }

// Minus subtracts each resource.
func (s Size) Minus(o Size) Size { return Size{s.Memory - o.Memory, s.VCores - o.VCores} }

// Exceeds reports whether s has more than o of either resource.
func (s Size) Exceeds(o Size) bool { return s.Memory > o.Memory || s.VCores > o.VCores }

func (s Size) String() string { return fmt.Sprintf("%v/%d vcores", s.Memory, s.VCores) }

// Usage is an amount that was measured. Nil means unknown, which is not idle.
type Usage struct {
	Memory *MiB     `json:"memory_mb"`
	VCores *float64 `json:"vcores"`
}

// Using returns a usage of which both parts are known.
func Using(memory MiB, vcores float64) Usage { return Usage{&memory, &vcores} }

// Duration is a time.Duration that reads and writes as "30s", so that a person can type it.
type Duration time.Duration

// Std converts to the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

func (d Duration) String() string { return d.Std().String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Amount is a size that need be neither whole nor positive.
type Amount struct {
	Memory float64 `json:"memory_mb"`
	VCores float64 `json:"vcores"`
}

// Amount converts a size.
func (s Size) Amount() Amount { return Amount{float64(s.Memory), float64(s.VCores)} }

// Amount converts a usage, of which an unknown part counts for nothing.
func (u Usage) Amount() (a Amount) {
	if u.Memory != nil {
		a.Memory = float64(*u.Memory)
	}
	if u.VCores != nil {
		a.VCores = *u.VCores
	}
	return a
}

// Plus adds each resource.
func (a Amount) Plus(o Amount) Amount { return Amount{a.Memory + o.Memory, a.VCores + o.VCores} }

// Minus subtracts each resource.
func (a Amount) Minus(o Amount) Amount { return Amount{a.Memory - o.Memory, a.VCores - o.VCores} }

// Times scales each resource.
func (a Amount) Times(factor float64) Amount { return Amount{a.Memory * factor, a.VCores * factor} }
