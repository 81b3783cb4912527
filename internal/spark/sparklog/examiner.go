package sparklog

import (
	"io"
	"slices"
	"sync"

	"github.com/headroom-scheduler/headroom/internal/wire/evictionwire"
)

// An Examiner gathers the logs of one application. The zero value is ready, and
// it is safe for concurrent use.
type Examiner struct {
	mu        sync.Mutex
	summaries []*summary
	streams   []*reader
	status    *int
	records   map[string]evictionwire.AppState
}

// ReadPath reads an event log, be it a file or a rolling directory, a driver's or an
// executor's output, or all the logs in a directory or a zip file. It keeps what it
// can of a log that is cut short, and fails if the path holds no Spark log.
func (e *Examiner) ReadPath(path string) error {
	summaries, err := readPath(path)
	e.add(summaries...)
	return err
}

// Read is ReadPath for a stream, such as standard input.
func (e *Examiner) Read(name string, log io.Reader) error {
	s, err := readLog(name, log)
	if err == nil {
		e.add(s)
	}
	return err
}

func (e *Examiner) add(summaries ...*summary) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.summaries = append(e.summaries, summaries...)
}

// Output takes a live stream of a driver's output. Write never fails or waits for anything slow.
// Give stdout and stderr one each, or their lines may be torn. The last failure counts once the stream is closed.
func (e *Examiner) Output(name string) io.WriteCloser {
	e.mu.Lock()
	defer e.mu.Unlock()
	r := newReader(name)
	r.role, r.live = driverRole, true
	e.streams = append(e.streams, r)
	return stream{&e.mu, r}
}

type stream struct {
	mu     *sync.Mutex
	reader *reader
}

func (s stream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.reader.Write(data)
}

func (s stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reader.flush()
	s.reader.endError()
	return nil
}

// Exited gives the driver's exit status, which is 128 plus the signal if one killed it.
// The status of a launcher that did not wait for the application is not that.
func (e *Examiner) Exited(status int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.status = &status
}

// AddRecord gives the agents' record of an application, which lists the containers that the kernel killed at their own limit.
func (e *Examiner) AddRecord(record evictionwire.AppState) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.records == nil {
		e.records = map[string]evictionwire.AppState{}
	}
	e.records[record.App] = record
}

// Diagnosis diagnoses all that has been read so far as one application.
func (e *Examiner) Diagnosis() Diagnosis {
	e.mu.Lock()
	defer e.mu.Unlock()
	return diagnose(e.all(), e.status, e.records)
}

// Diagnoses is for logs that may be of several applications: it has a diagnosis for each,
// in the order read. Logs that name no application go with the only one, or else together.
func (e *Examiner) Diagnoses() []Diagnosis {
	e.mu.Lock()
	defer e.mu.Unlock()
	var apps []string
	byApp := map[string][]*summary{}
	for _, s := range e.all() {
		if byApp[s.app] == nil {
			apps = append(apps, s.app)
		}
		byApp[s.app] = append(byApp[s.app], s)
	}
	if len(apps) < 2 || len(apps) == 2 && byApp[""] != nil {
		return []Diagnosis{diagnose(e.all(), e.status, e.records)}
	}
	diagnoses := make([]Diagnosis, len(apps))
	for i, app := range apps {
		diagnoses[i] = diagnose(byApp[app], nil, e.records)
	}
	return diagnoses
}

func (e *Examiner) all() []*summary {
	summaries := slices.Clone(e.summaries)
	for _, r := range e.streams {
		summaries = append(summaries, r.summary)
	}
	return summaries
}
