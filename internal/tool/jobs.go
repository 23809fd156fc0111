package tool

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"agent/internal/crash"
	"agent/internal/session"
)

const (
	maxRunningJobs = 8 // of one session
	// maxKeptJobs bounds the jobs of all sessions. At the limit, the oldest job that has ended is forgotten.
	maxKeptJobs = 64
)

var errStopped = errors.New("stopped")

// Jobs holds the background commands of one process. A job belongs to the
// session that started it, and runs until it ends, is stopped, or Close is called.
type Jobs struct {
	// startWait is how long starting a job waits to see whether the command fails at once.
	startWait time.Duration

	mu     sync.Mutex
	all    []*job // oldest first
	closed bool
}

// NewJobs returns an empty set, whose Close must be called.
func NewJobs() *Jobs { return &Jobs{startWait: time.Second} }

// of returns a session's jobs, oldest first.
func (js *Jobs) of(sessionID string) []*job {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(js.all), func(j *job) bool { return j.sessionID != sessionID })
}

// List describes a session's jobs, oldest first. Their commands are not yet safe to print.
func (js *Jobs) List(sessionID string) (list []session.Job) {
	for _, j := range js.of(sessionID) {
		list = append(list, j.info())
	}
	return list
}

// TakeEnded returns those of a session's jobs that have ended while the model
// believes them to be running. It returns each job once.
func (js *Jobs) TakeEnded(sessionID string) (ended []session.Job) {
	for _, j := range js.of(sessionID) {
		if j.ended() && j.awaited.Swap(false) {
			ended = append(ended, j.info())
		}
	}
	return ended
}

// Stop ends a job and all that it started, and waits for that, which takes
// about a second at most. A job that has ended is left as it is.
func (js *Jobs) Stop(sessionID, id string) error {
	j, err := js.find(sessionID, id)
	if err == nil {
		j.stop()
	}
	return err
}

// Close stops every job and waits for them. No job starts afterwards.
func (js *Jobs) Close() {
	js.mu.Lock()
	all := js.all
	js.all, js.closed = nil, true
	js.mu.Unlock()
	for _, j := range all {
		j.cancel(errStopped)
	}
	for _, j := range all {
		<-j.done
		j.take()
	}
}

func (js *Jobs) find(sessionID, id string) (*job, error) {
	for _, j := range js.of(sessionID) {
		if j.id == id {
			return j, nil
		}
	}
	return nil, fmt.Errorf("this session has no job %.40q; a job ends with the agent process that started it, so after a restart run its command again", id)
}

func (js *Jobs) start(sessionID, command string, out *output, run func(context.Context, io.Writer, *serverList) (note string, err error)) (*job, error) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if err := js.makeRoom(sessionID); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	j := &job{
		// The ID is random, since a counter would reuse IDs that the model remembers from before a restart.
		id:        "j" + strings.ToLower(rand.Text()[:5]),
		sessionID: sessionID, command: command, started: time.Now(),
		cancel: cancel, done: make(chan struct{}), liveOutput: liveOutput{out: out},
	}
	js.all = append(js.all, j)
	go func() {
		defer crash.Guard()
		defer close(j.done)
		defer cancel(nil)
		j.note, j.err = run(ctx, j, &j.servers)
	}()
	return j, nil
}

func (js *Jobs) makeRoom(sessionID string) error {
	var running []string
	for _, j := range js.all {
		if j.sessionID == sessionID && !j.ended() {
			running = append(running, j.id)
		}
	}
	switch {
	case js.closed:
		return errors.New("the agent is shutting down")
	case len(running) >= maxRunningJobs:
		return fmt.Errorf("%d jobs are running, which is the limit; stop one of %s", len(running), strings.Join(running, ", "))
	case len(js.all) < maxKeptJobs:
		return nil
	}
	oldest := slices.IndexFunc(js.all, (*job).ended)
	if oldest < 0 {
		return fmt.Errorf("the sessions of this process run %d jobs, which is the limit; stop one", maxKeptJobs)
	}
	js.all[oldest].take()
	js.all = slices.Delete(js.all, oldest, oldest+1)
	return nil
}

type job struct {
	id, sessionID, command string
	started                time.Time
	cancel                 context.CancelCauseFunc
	// note and err are set once done is closed.
	done chan struct{}
	note string
	err  error
	// awaited is true while the model has been told that the job is running, but not yet that it has ended.
	awaited atomic.Bool
	servers serverList

	liveOutput
}

func (j *job) ended() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// wait returns when the job has ended or limit has passed, or with ctx's error.
func (j *job) wait(ctx context.Context, limit time.Duration) error {
	select {
	case <-j.done:
	case <-time.After(limit):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (j *job) stop() {
	j.cancel(errStopped)
	<-j.done
}

func (j *job) info() session.Job {
	info := session.Job{ID: j.id, Command: j.command, Started: j.started, State: "exit code 0"}
	switch {
	case !j.ended():
		info.Running, info.State, info.URLs = true, "running", j.servers.urls()
	case j.err != nil:
		info.State, info.Note = j.err.Error(), j.note
	default:
		info.Note = j.note
	}
	return info
}
