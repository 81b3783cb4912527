package config

import (
	"cmp"
	_ "embed"
	"fmt"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
	"github.com/headroom-scheduler/headroom/internal/wire/rolloutwire"
)

// PlanTemplate is a commented file that states the default plan.
//
//go:embed plan.yaml
var PlanTemplate string

// What a step has unless its plan says otherwise.
const (
	defaultBake       = wire.Duration(24 * time.Hour)
	defaultJobs       = 1000
	defaultContainers = 1000
)

// LoadPlan reads a rollout's plan or, without a name, returns the default. Its errors are of type *Error.
func LoadPlan(name string) (rolloutwire.RolloutPlan, error) {
	data := []byte(PlanTemplate)
	if name != "" {
		var err error
		if data, err = read(name); err != nil {
			return rolloutwire.RolloutPlan{}, err
		}
	}
	return ParsePlan(name, data)
}

// ParsePlan reads a plan's contents.
func ParsePlan(name string, data []byte) (rolloutwire.RolloutPlan, error) {
	var p planFile
	root, err := document(data)
	if err == nil {
		err = p.decode(root)
	}
	if err != nil {
		err.File = name
		return rolloutwire.RolloutPlan{}, err
	}
	return p.RolloutPlan, nil
}

// planFile is a plan as it is written.
type planFile struct {
	rolloutwire.RolloutPlan
	// common has the bake time and the evidence of steps that state none.
	common   rolloutwire.Step
	tiers    []tierSteps
	canaries []rolloutwire.Step
	// places has the key in the file of each step.
	places []string
}

type tierSteps struct {
	rolloutwire.Step
	percents []int
}

func (p *planFile) decode(root value) *Error {
	nodes := Default()
	var version int
	known, ofNodes := p.jobKeys(), root.has("policy") || root.has("canaries")
	if ofNodes {
		known = p.nodeKeys(&nodes)
	}
	known["version"], known["bake"] = scalar(&version, parseVersion), scalar(&p.common.Bake, parseDuration)
	if err := section(known)(root); err != nil {
		return err
	}

	_, hasMode := root.lines["policy.mode"]
	switch {
	case len(root.lines) == 0:
		return &Error{Remedy: "it is empty; `headroom rollout plan` prints one to start from"}
	case !ofNodes:
		p.layOutTiers()
	case !hasMode:
		return root.blame("the plan has the whole policy, so write shadow or active", "policy.mode")
	case len(p.canaries) == 0:
		return root.blame("name some, as in [{percent: 5%}]; to give every node a policy at once, use `headroom fleet apply`", "canaries")
	default:
		p.Policy = &nodes.Policy
		for i, step := range p.canaries {
			p.add(step, fmt.Sprintf("canaries[%d]", i), defaultContainers)
		}
	}
	return p.check(root)
}

// layOutTiers makes a step of each percentage. A plan without tiers has the default's.
func (p *planFile) layOutTiers() {
	if p.tiers == nil {
		var template planFile
		root, _ := document([]byte(PlanTemplate)) // a test reads it
		_ = template.decode(root)
		for _, t := range template.tiers {
			t.Bake = cmp.Or(p.common.Bake, t.Bake)
			p.tiers = append(p.tiers, t)
		}
	}
	for i, t := range p.tiers {
		if len(t.percents) == 0 {
			t.percents = []int{20, 50, 100}
		}
		for _, percent := range t.percents {
			step := t.Step
			step.Percent, step.Approval = percent, t.Approval && percent > 0
			t.Approval = t.Approval && !step.Approval
			p.add(step, fmt.Sprintf("tiers[%d]", i), defaultJobs)
		}
	}
}

func (p *planFile) add(step rolloutwire.Step, place string, evidence int) {
	step.Bake, step.Evidence = cmp.Or(step.Bake, p.common.Bake, defaultBake), cmp.Or(step.Evidence, p.common.Evidence, evidence)
	p.Steps, p.places = append(p.Steps, step), append(p.places, place)
}

// check blames a step's error on the line that it came from.
func (p *planFile) check(root value) *Error {
	invalid := p.Validate()
	if invalid == nil {
		return nil
	}
	var step int
	if _, err := fmt.Sscanf(invalid.Key, "steps[%d]", &step); err == nil {
		return root.blame(invalid.Remedy, p.places[step])
	}
	return root.blame(invalid.Remedy, invalid.Key, invalid.Against)
}
