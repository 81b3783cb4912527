package sparklog

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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

// FindEventLog returns the log of an application's last attempt in a local spark.eventLog.dir.
func FindEventLog(dir, app string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	ofApp := regexp.MustCompile(`^(?:eventlog_v2_)?` + regexp.QuoteMeta(app) + `(?:_(\d+))?(?:\.|$)`)
	found, last := "", unknown
	for _, entry := range entries {
		if m := ofApp.FindStringSubmatch(entry.Name()); m != nil && (found == "" || number(m[1]) > last) {
			found, last = filepath.Join(dir, entry.Name()), number(m[1])
		}
	}
	if found == "" || app == "" {
		return "", fmt.Errorf("%s has no event log of %q", dir, app)
	}
	return found, nil
}
