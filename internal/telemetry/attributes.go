package telemetry

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/capacitywire"
	"github.com/headroom-scheduler/headroom/internal/wire/eventwire"
)

// Describe puts a decision on a span: its result and, if there is an explanation, its inputs and verdict.
func Describe(span trace.Span, node wire.Node, event eventwire.Event, why *capacitywire.Explanation) {
	span.SetAttributes(
		attribute.String("headroom.cluster", node.Cluster),
		attribute.String("headroom.host", node.Host),
		attribute.String("headroom.action", string(event.Action)),
		attribute.String("headroom.result", string(event.Result)),
		attribute.String("headroom.reason", event.Reason),
	)
	if event.To != (wire.Size{}) {
		span.SetAttributes(size("from", event.From)...)
		span.SetAttributes(size("to", event.To)...)
	}
	if event.Drift != "" {
		span.SetAttributes(attribute.String("headroom.drift", string(event.Drift)))
	}
	if event.Rollout != "" {
		span.SetAttributes(attribute.String("headroom.rollout", string(event.Rollout)))
	}
	if v := event.Gate; v != nil {
		span.SetAttributes(attribute.String("headroom.gate", string(v.Result)), attribute.Int64("headroom.treated", v.Treated), attribute.Int64("headroom.others", v.Others))
		for _, c := range v.Comparisons {
			name := "headroom." + string(c.Measure)
			span.SetAttributes(attribute.Float64(name+".treated", c.Treated), attribute.Float64(name+".limit", c.Limit), attribute.Float64(name+".p", c.P))
		}
	}
	if event.Taint != "" {
		span.SetAttributes(attribute.String("headroom.taint", string(event.Taint)))
	}
	if v := event.Victim; v.App != "" {
		span.SetAttributes(
			attribute.String("headroom.stage", string(event.Stage)),
			attribute.String("headroom.method", string(event.Method)),
			attribute.String("headroom.victim.app", v.App),
			attribute.String("headroom.victim.container", v.Container),
			attribute.Int64("headroom.victim.memory_mb", int64(v.Memory)),
		)
	}
	if event.Error != "" {
		span.SetStatus(codes.Error, event.Error)
	}
	if why == nil {
		return
	}

	safeguards := make([]string, len(why.Decision.Safeguards))
	for i, s := range why.Decision.Safeguards {
		safeguards[i] = string(s)
	}
	span.SetAttributes(
		attribute.String("headroom.mode", string(why.Mode)),
		attribute.String("headroom.class", why.Class),
		attribute.String("headroom.rule", why.Decision.Rule),
		attribute.String("headroom.verdict.memory", string(why.Decision.Memory)),
		attribute.String("headroom.verdict.cpu", string(why.Decision.CPU)),
		attribute.StringSlice("headroom.safeguards", safeguards),
		attribute.Int("headroom.containers", why.Inputs.Containers),
	)
	span.SetAttributes(size("physical", why.Inputs.Physical)...)
	span.SetAttributes(size("baseline", why.Inputs.Baseline)...)
	span.SetAttributes(size("allocated", why.Inputs.Allocated)...)
	span.SetAttributes(usage("node_usage", why.Inputs.NodeUsage)...)
	span.SetAttributes(usage("yarn_usage", why.Inputs.YARNUsage)...)
}

func size(name string, s wire.Size) []attribute.KeyValue {
	return []attribute.KeyValue{
		attribute.Int64("headroom."+name+".memory_mb", int64(s.Memory)),
		attribute.Int("headroom."+name+".vcores", s.VCores),
	}
}

// usage leaves out what is unknown.
func usage(name string, u wire.Usage) (known []attribute.KeyValue) {
	if u.Memory != nil {
		known = append(known, attribute.Int64("headroom."+name+".memory_mb", int64(*u.Memory)))
	}
	if u.VCores != nil {
		known = append(known, attribute.Float64("headroom."+name+".vcores", *u.VCores))
	}
	return known
}
