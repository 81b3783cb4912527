package proc

import (
	"testing"
	"time"
)

func TestSetCountsEachTickOnce(t *testing.T) {
	type call []Process
	p := func(pid int, cpu, reaped time.Duration) Process {
		return Process{PID: pid, cpu: cpu, reapedCPU: reaped}
	}
	tests := []struct {
		name  string
		calls []call
		want  time.Duration
	}{
		{"a child that lived between calls counts", []call{{p(2, 1, 0)}, {p(2, 1, 5)}}, 6},
		{"a reaped child adds only its last moments", []call{{p(2, 1, 0), p(3, 50, 0)}, {p(2, 1, 52)}}, 53},
		{"a child reaped just after its parent was read", []call{{p(2, 1, 0), p(3, 50, 0)}, {p(2, 1, 0)}, {p(2, 1, 52)}}, 53},
		{"an orphan's exit does not hide the others' work", []call{{p(2, 1, 0), p(3, 50, 0)}, {p(2, 4, 0)}}, 54},
		{"an orphan's exit is not held against later children", []call{{p(2, 1, 0), p(3, 50, 0)}, {p(2, 1, 0)}, {p(2, 1, 0)}, {p(2, 1, 5)}}, 56},
		{"a reused pid starts from nothing", []call{{p(2, 50, 0)}, {{PID: 2, Started: 9, cpu: 3}}}, 53},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var r Set
			for _, present := range tt.calls {
				r.begin()
				for _, p := range present {
					r.add(p)
				}
				r.finish()
			}
			if r.cpuTime != tt.want {
				t.Errorf("cpuTime = %d, want %d", r.cpuTime, tt.want)
			}
		})
	}
}
