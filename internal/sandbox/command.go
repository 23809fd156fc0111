package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agent/internal/crash"
	"agent/internal/sandbox/network"
)

// stopGrace is how long a command has to clean up before it is killed.
const stopGrace = 500 * time.Millisecond

// Command is a program to run in the sandbox.
type Command struct {
	// Args is the program and its arguments. A program without a slash is looked up in the agent's PATH.
	Args []string
	// Dir is the working folder. It is the workspace by default.
	Dir string
	// Env is the command's environment. The sandbox adds the temporary folder and the proxy.
	Env []string
	// A nil file is the null device. The caller may close the files once Start has returned.
	Stdin, Stdout, Stderr *os.File
	// ReadOnly limits writing to the session's temporary folder.
	ReadOnly bool
	// Job says that the command runs in the background, while the user may be working in the same folders.
	Job bool
	// AllowHost decides whether the command may reach host:port. Its error is shown to the command. Nil refuses every host.
	AllowHost network.AllowFunc
	// OnServers is called when the ports that the command listens on change. It may be nil.
	OnServers func([]network.Server)
}

// Process is a command that has started.
type Process struct {
	session *Session
	child   *child
	network *network.Command
	streams *streams
	// report holds what is known from the start, and Finish adds the rest.
	report Report
	job    bool
	// finished is closed by Finish, which then waits for the watcher of the context.
	finished chan struct{}
	watcher  sync.WaitGroup
	finish   sync.Once
}

// Exit says how a command ended: by Signal, or with Code if Signal is zero.
type Exit struct {
	Code   int
	Signal syscall.Signal
}

// Start starts a command in a process session of its own. When ctx is done, its processes get SIGTERM, and half a
// second later SIGKILL. The caller must call Wait and then Finish.
func (s *Session) Start(ctx context.Context, command Command) (*Process, error) {
	if len(command.Args) == 0 {
		return nil, errors.New("the command is empty")
	}
	program := command.Args[0]
	if !strings.Contains(program, "/") {
		path, err := exec.LookPath(program)
		if err != nil {
			return nil, err
		}
		program = path
	}
	method, err := s.method()
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := cmp.Or(ctx.Err(), s.open(method)); err != nil {
		return nil, err
	}
	s.guard.begin(command.ReadOnly, command.Job)
	s.shareBaseline()
	p, err := s.spawn(method, program, command)
	if err != nil {
		s.guard.end(command.Job)
		return nil, err
	}
	p.watcher.Go(func() { p.stopWhenDone(ctx) })
	return p, nil
}

// spawn has the helper start a command. The caller holds s.mu.
func (s *Session) spawn(method method, program string, command Command) (*Process, error) {
	found := s.tree.survey()
	layout := s.places.layout(command.ReadOnly)
	p := &Process{session: s, job: command.Job, finished: make(chan struct{})}
	var masked []string
	if method.Mechanism == Landlock && !command.ReadOnly {
		// Landlock can hide only what lies outside the writable folders.
		masked = s.secrets.collect(found.hidden)
		layout.hide(slices.DeleteFunc(slices.Clone(found.hidden), func(path string) bool { return layout.is(path, writable) }))
	} else {
		layout.hide(found.hidden)
	}
	if !command.ReadOnly {
		layout.protect(s.guard.protectedPaths())
	}
	request := spawnRequest{Program: program, Args: command.Args, Dir: cmp.Or(command.Dir, s.places.workspace), Layout: layout}
	if method.Mechanism == Bubblewrap {
		request.Additions = s.index.additions(s.places.workspace, found.hidden)
	}

	options := network.CommandOptions{Allow: command.AllowHost, OnServers: command.OnServers}
	superviseMetadata(&options, method, layout)
	p.network = s.helper.gateway.NewCommand(options)
	request.Ticket, request.Temp = p.network.Ticket(), s.places.temp
	request.Env = withoutDuplicates(p.network.Env(s.places.environment(command.Env, command.ReadOnly)))
	p.report = Report{mechanism: method.Mechanism, layout: layout, dir: request.Dir, temp: s.places.temp, readOnly: command.ReadOnly}

	var err error
	p.streams, err = openStreams(command, masked)
	if err == nil {
		p.child, err = s.helper.spawn(request, p.streams.files)
		p.streams.release()
	}
	if err != nil {
		p.streams.wait()
		p.network.Close()
		return nil, err
	}
	return p, nil
}

// withoutDuplicates keeps the last value of each variable, as os/exec does.
func withoutDuplicates(env []string) (unique []string) {
	seen := map[string]bool{}
	for _, variable := range slices.Backward(env) {
		name, _, _ := strings.Cut(variable, "=")
		if !seen[name] {
			seen[name] = true
			unique = append(unique, variable)
		}
	}
	slices.Reverse(unique)
	return unique
}

func (p *Process) stopWhenDone(ctx context.Context) {
	defer crash.Guard()
	select {
	case <-p.finished:
		return
	case <-ctx.Done():
		p.Signal(syscall.SIGTERM)
	}
	select {
	case <-p.finished:
	case <-time.After(stopGrace):
		p.Signal(syscall.SIGKILL)
	}
}

// Signal sends a signal to all of the command's processes.
func (p *Process) Signal(signal syscall.Signal) { p.child.signal(signal) }

// Servers returns the ports that the command listens on now.
func (p *Process) Servers() []network.Server { return p.network.Servers() }

// Wait waits for the command's first process to end. An error means that the sandbox itself has gone.
func (p *Process) Wait() (Exit, error) { return p.child.wait() }

// Finish kills the processes that remain, puts back the protected paths that were changed, and reports both. A daemon,
// which has left the command's process session, is killed when no command of the Session is running any more.
func (p *Process) Finish() Report {
	p.finish.Do(func() {
		close(p.finished)
		p.watcher.Wait()
		p.report.Leftovers = p.child.finish()
		p.streams.wait()
		p.report.Refused = p.network.Refused()
		p.network.Close()

		s := p.session
		s.mu.Lock()
		defer s.mu.Unlock()
		s.guard.end(p.job)
		p.report.PutBack = s.guard.takeNotes()
	})
	return p.report
}
