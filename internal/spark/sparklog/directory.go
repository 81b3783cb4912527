package sparklog

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// EventLog is one application's files in a spark.eventLog.dir: one for each attempt, or a rolling directory.
type EventLog struct {
	Paths    []string
	Modified time.Time
}

// EventLogs lists a directory's, in order of name.
func EventLogs(dir string) ([]EventLog, error) {
	entries, err := os.ReadDir(dir)
	var logs []EventLog
	index := map[string]int{}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") { // such as Hadoop's checksums
			continue
		}
		app, path := cmp.Or(appID.FindString(entry.Name()), entry.Name()), filepath.Join(dir, entry.Name())
		if _, seen := index[app]; !seen {
			index[app], logs = len(logs), append(logs, EventLog{})
		}
		log := &logs[index[app]]
		log.Paths = append(log.Paths, path)
		log.touch(path)
		if strings.HasPrefix(entry.Name(), "eventlog_v2_") {
			parts, _ := os.ReadDir(path) // to read it will fail too, and say why
			for _, part := range parts {
				log.touch(filepath.Join(path, part.Name()))
			}
		}
	}
	return logs, err
}

// touch takes in a file's time. One that cannot be seen counts as new.
func (l *EventLog) touch(path string) {
	modified := time.Now()
	if info, err := os.Stat(path); err == nil {
		modified = info.ModTime()
	}
	if modified.After(l.Modified) {
		l.Modified = modified
	}
}
