package eventwire

import "github.com/headroom-scheduler/headroom/internal/wire"

// Record is the activity that writes a workflow's own event to the audit log.
const Record wire.Activity[RecordInput, Event] = "Record"
