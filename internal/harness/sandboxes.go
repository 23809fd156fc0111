package harness

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"agent/internal/sandbox"
	"agent/internal/session"
	"agent/internal/tool"
)

// maxIdleSandboxes limits the sandboxes that are kept for sessions with no run and no job. Each holds a process.
const maxIdleSandboxes = 3

// Sandboxes holds a sandbox for each of a workspace's sessions that has needed one. A sandbox outlasts the run that
// made it, since jobs and temporary files do. A nil *Sandboxes stands for a machine that has no sandbox.
type Sandboxes struct {
	options func(outputDir string, deliveries http.Handler) sandbox.Options
	jobs    *tool.Jobs
	support func() sandbox.Support

	mu  sync.Mutex
	all []*sessionSandbox // the most recently used last
}

// NewSandboxes returns an empty set, whose Close must be called after that of jobs. folders are the workspace and the
// others that commands may change. options describes the sandbox of the session that saves its output in outputDir.
func NewSandboxes(jobs *tool.Jobs, folders []string, options func(outputDir string, deliveries http.Handler) sandbox.Options) *Sandboxes {
	support := sync.OnceValue(func() sandbox.Support {
		if err := sandbox.CheckFolders(folders...); err != nil {
			return sandbox.Support{Reason: err.Error()}
		}
		return sandbox.Probe()
	})
	return &Sandboxes{options: options, jobs: jobs, support: support}
}

// Support says what the sandbox can do in this workspace. The first call in a process runs the self-test.
func (s *Sandboxes) Support() sandbox.Support {
	if s == nil {
		return sandbox.Support{Reason: "none is set up"}
	}
	return s.support()
}

// Available reports whether commands can be confined.
func (s *Sandboxes) Available() bool { return s.Support().Mechanism != sandbox.None }

// CheckAuto says why auto mode cannot be used, if it cannot.
func (s *Sandboxes) CheckAuto() error {
	if s.Available() {
		return nil
	}
	return fmt.Errorf("auto mode needs a sandbox, and there is none here (%s): choose another mode", s.Support().Reason)
}

// Close ends every sandbox.
func (s *Sandboxes) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var errs []error
	for _, box := range s.all {
		errs = append(errs, box.Close())
	}
	s.all = nil
	return errors.Join(errs...)
}

// resume returns the sandbox that the run's session has from an earlier run, or nil. The caller must call its endRun.
func (s *Sandboxes) resume(r *run) *sessionSandbox {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.all, func(box *sessionSandbox) bool { return box.sessionID == r.Session.ID() })
	if at < 0 {
		return nil
	}
	box := s.all[at]
	s.all = append(slices.Delete(s.all, at, at+1), box)
	box.beginRun(r)
	return box
}

// create makes a sandbox for the run's session, and closes the oldest of too many idle ones. The caller must call
// the new sandbox's endRun.
func (s *Sandboxes) create(r *run) *sessionSandbox {
	box := &sessionSandbox{sessionID: r.Session.ID()}
	options := s.options(r.Session.OutputDir(), r.Deliveries)
	box.findProtected, options.Protected = options.Protected, box.protectedPaths
	box.Session = sandbox.New(options)
	box.beginRun(r)

	s.mu.Lock()
	defer s.mu.Unlock()
	idle := slices.DeleteFunc(slices.Clone(s.all), s.inUse)
	for _, old := range idle[:max(len(idle)-maxIdleSandboxes, 0)] {
		_ = old.Close() // At worst its temporary folder stays behind.
		s.all = slices.DeleteFunc(s.all, func(other *sessionSandbox) bool { return other == old })
	}
	s.all = append(s.all, box)
	return box
}

func (s *Sandboxes) inUse(box *sessionSandbox) bool {
	box.mu.Lock()
	defer box.mu.Unlock()
	return box.running || slices.ContainsFunc(s.jobs.List(box.sessionID), func(job session.Job) bool { return job.Running })
}

// sessionSandbox is one session's sandbox, with what its jobs need between runs.
type sessionSandbox struct {
	*sandbox.Session
	sessionID     string
	findProtected func() []string

	mu sync.Mutex
	// lastRun is the session's latest run, whose rules hold for the jobs. running says that it has not ended.
	lastRun *run
	running bool
	// protected returns what findProtected did, since that starts git.
	protected func() []string
	// refusedHosts has a sentence for each host that a job was refused, until the model has been told.
	refusedHosts []string
}

func (b *sessionSandbox) beginRun(r *run) {
	b.forgetProtected()
	b.mu.Lock()
	defer b.mu.Unlock()
	// The copy leaves out the run's history, which would otherwise stay in memory for as long as the sandbox does.
	b.lastRun, b.running = &run{Agent: r.Agent, Turn: r.Turn, shared: r.shared}, true
}

func (b *sessionSandbox) endRun() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.running = false
}

func (b *sessionSandbox) protectedPaths() []string {
	b.mu.Lock()
	protected := b.protected
	b.mu.Unlock()
	return protected()
}

// forgetProtected is called whenever something outside the sandbox may have changed which paths are protected.
func (b *sessionSandbox) forgetProtected() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.protected = sync.OnceValue(b.findProtected)
}
