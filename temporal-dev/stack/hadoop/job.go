package hadoop

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"time"

	"github.com/headroom-scheduler/headroom/internal/wire"
)

// MasterRequest is what each job's application master asks for. It uses about half.
var MasterRequest = wire.Size{Memory: 256, VCores: 1}

// Job is a number of containers that each run the same command once. Those that
// do not fit wait, and YARN starts them as room appears. One that is killed or
// preempted is not run again, and the job fails once the rest have ended.
type Job struct {
	Name       string // "job" by default
	User       string // DefaultUser by default; it needs no account
	Priority   int    // from 0 to MaxPriority, the most important
	Queue      string // one of Options.Queues, or ETL or Adhoc under a Profile; YARN chooses by default
	Tags       []string
	Containers int
	Request    wire.Size // of each container; MinAllocation by default
	Command    []string  // passed word for word, with no shell expansion
}

// Submit hands a job to Hadoop's distributed shell, and returns once YARN has it.
func (c *Cluster) Submit(ctx context.Context, job Job) (*Application, error) {
	job.Name, job.User = cmp.Or(job.Name, "job"), cmp.Or(job.User, DefaultUser)
	job.Request = job.Request.Max(MinAllocation)
	for {
		app, err := c.submit(ctx, job)
		if err == nil && !app.lostItsMaster(ctx) {
			return app, nil
		}
		if err == nil {
			err = app.Kill(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("submit %s: %w", job.Name, err)
		}
	}
}

// lostItsMaster detects a race in the ResourceManager, seen on a busy machine: the
// master's container is granted, but the attempt never hears of it, and waits for ever.
// A job that only waits for room has no container at all.
func (a *Application) lostItsMaster(ctx context.Context) bool {
	const waitsForRoom, lost = 3 * time.Second, 10 * time.Second
	for since := time.Now(); ; time.Sleep(pollInterval) {
		switch status, err := a.Status(ctx); {
		case err != nil || status.Ended() || status.MasterLogs != "":
			return false
		case status.State != "ACCEPTED":
			since = time.Now()
		case status.Running == 0 && time.Since(since) > waitsForRoom:
			return false
		case time.Since(since) > lost:
			return true
		}
	}
}

// submit starts the shell's master over REST. The shell's own client would cost a
// JVM for each job, and kills the job when it is itself stopped or times out.
func (c *Cluster) submit(ctx context.Context, job Job) (*Application, error) {
	if job.Containers < 1 || len(job.Command) == 0 {
		return nil, errors.New("a job needs a command and at least one container")
	}
	if job.Request.Exceeds(c.options.MaxAllocation) {
		// The shell would quietly ask for less.
		return nil, fmt.Errorf("the request of %v is over the maximum allocation of %v", job.Request, c.options.MaxAllocation)
	}
	rm := c.ResourceManager
	var created struct {
		ID string `xml:"application-id"`
	}
	if err := rm.call(ctx, http.MethodPost, "/apps/new-application", job.User, "", &created); err != nil {
		return nil, err
	}
	dir := c.workspace.path("jobs", created.ID)
	app := &Application{ID: created.ID, user: job.User, rm: rm, masterLog: filepath.Join(dir, "master.log")}
	masterScript, err := c.writeScripts(dir, job, app.masterLog)
	if err != nil {
		return nil, err
	}
	var tags string
	for _, tag := range job.Tags {
		tags += "<tag>" + escapeXML(tag) + "</tag>"
	}
	submission := fmt.Sprintf(`<application-submission-context>
		<application-id>%s</application-id>
		<application-name>%s</application-name>
		<application-type>YARN</application-type>
		<queue>%s</queue>
		<priority>%d</priority>
		<application-tags>%s</application-tags>
		<resource><memory>%d</memory><vCores>%d</vCores></resource>
		<am-container-spec><commands><command>exec bash %s</command></commands></am-container-spec>
	</application-submission-context>`,
		app.ID, escapeXML(job.Name), escapeXML(cmp.Or(job.Queue, "default")), job.Priority, tags,
		int64(MasterRequest.Memory), MasterRequest.VCores, masterScript)
	return app, rm.call(ctx, http.MethodPost, "/apps", job.User, submission, nil)
}

// writeScripts puts both commands in files, out of reach of the rounds of
// expansion that YARN gives a command line. It returns the master's.
func (c *Cluster) writeScripts(dir string, job Job, masterLog string) (string, error) {
	containerScript, masterScript := filepath.Join(dir, "container.sh"), filepath.Join(dir, "master.sh")
	commandFile := filepath.Join(dir, "shellCommands")
	master := append(
		c.java(96, c.ResourceManager.confDir, shellJars, "org.apache.hadoop.yarn.applications.distributedshell.ApplicationMaster"),
		"--num_containers", strconv.Itoa(job.Containers),
		"--container_memory", fmt.Sprint(int64(job.Request.Memory)),
		"--container_vcores", strconv.Itoa(job.Request.VCores),
		"--homedir", dir, // It deletes a staging directory beneath this when it ends.
	)
	return masterScript, errors.Join(
		writeFile(containerScript, "exec "+shellWords(job.Command...)+"\n"),
		writeFile(commandFile, javaUTF("exec bash "+containerScript)),
		// The master looks for the containers' command in its working directory.
		writeFile(masterScript, fmt.Sprintf("cp %s . && exec %s >>%s 2>&1\n", commandFile, shellWords(master...), masterLog)),
	)
}

// javaUTF encodes ASCII text for Java's DataInput.readUTF.
func javaUTF(text string) string {
	return string(binary.BigEndian.AppendUint16(nil, uint16(len(text)))) + text
}
