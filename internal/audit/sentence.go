package audit

import (
	"fmt"
	"strings"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

var drifts = map[wire.Drift]string{
	wire.NodeManagerRestart:     "after a NodeManager restart",
	wire.ResourceManagerRestart: "after a ResourceManager restart",
	wire.ForeignResize:          "after someone else's resize",
}

// Sentence says what happened, without the reason.
func Sentence(e wire.Event) string {
	words := []string{string(e.Action)}
	if e.Result == wire.Shadowed {
		words = []string{"would", string(e.Action)}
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
