// Package deploy holds the files with which Headroom is run in production.
package deploy

import _ "embed"

// TemporalConfig is the Temporal server's dynamic config for a large fleet.
//
//go:embed temporal/dynamicconfig.yaml
var TemporalConfig []byte
