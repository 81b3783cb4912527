package audit

import (
	"fmt"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

var drifts = map[capacitywire.Drift]string{
	capacitywire.NodeManagerRestart:     "after a NodeManager restart",
	capacitywire.ResourceManagerRestart: "after a ResourceManager restart",
	capacitywire.ForeignResize:          "after someone else's resize",
}

var methods = map[eventwire.Method]string{
	eventwire.ByPreemption: "by YARN's preemption",
	eventwire.ByScheduler:  "by YARN's scheduler, after capacity was lowered",
	eventwire.BySignal:     "by a signal",
	eventwire.ByDirect:     "by a signal to its processes",
	eventwire.ByGuard:      "by the guard",
	eventwire.ByKill:       "by killing it",
}

func victim(e eventwire.Event) string {
	v := e.Victim
	text := v.String() + " " + methods[e.Method]
	if e.Stage == eventwire.StageExtremeKill {
		text += ", in ExtremeKill"
	}
	if v.Protected != "" {
		text += ", though " + v.Protected
	}
	if e.Result == eventwire.Ordered {
		text += " (ordered, and not confirmed)"
	}
	return text
}

// Sentence says what happened, without the reason.
func Sentence(e eventwire.Event) string {
	words := []string{string(e.Action)}
	if e.Result == eventwire.Shadowed {
		words = []string{"would", string(e.Action)}
	}
	if e.Action == eventwire.ActionKernelKill {
		words = []string{"the kernel's OOM killer has acted"}
	}
	if e.Rollout != "" {
		words = []string{string(e.Rollout), "rollout:", string(e.Action)}
	}
	if e.Gate != nil {
		words = append(words, "says", string(e.Gate.Result))
	}
	if e.Taint != "" {
		words = append(words, string(e.Taint))
	}
	if e.AtOwnLimit() {
		words = append(words, "in", e.Victim.Container)
	} else if e.Victim.App != "" {
		words = append(words, victim(e))
	}
	switch {
	case e.To == wire.Size{}:
	case e.From == e.To:
		words = append(words, "at", e.To.String())
	case e.From == wire.Size{}:
		words = append(words, "to", e.To.String())
	default:
		words = append(words, e.From.String(), "to", e.To.String())
	}
	if drift, ok := drifts[e.Drift]; ok {
		words = append(words, drift)
	}
	if e.By != "" {
		words = append(words, "by", e.By)
	}
	if e.Error != "" {
		words = append(words, fmt.Sprintf("(%s: %s)", e.Result, e.Error))
	}
	return strings.Join(words, " ")
}
