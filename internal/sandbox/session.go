package sandbox

import (
	"errors"
	"net/http"
	"os"
	"sync"
)

// Options describes a session's sandbox. All paths are absolute, and need not exist.
type Options struct {
	// Workspace and the Writable folders are what commands may change, besides a temporary folder and toolchains' caches.
	Workspace string
	Writable  []string
	// Hidden lists files and folders that commands can neither read nor change, such as the agent's own. Well-known
	// credentials in the home folder are always hidden. Under Landlock, commands cannot add or remove entries in the
	// folders above a Hidden path.
	Hidden []string
	// Denied lists the paths that the user's rules hide. Inside the Workspace or a Writable folder they are treated like
	// those that Hides reports, so that commands can still add files there. The others are like Hidden ones.
	Denied []string
	// Readable lists files and folders inside Hidden ones that commands may read all the same.
	Readable []string
	// Protected lists files and folders that commands can read but not change. Git's hooks and config, .agent/config.toml,
	// .mcp.json and .claude are always protected. It is called for each command that may write, and may be nil.
	Protected func() []string
	// Hides and Protects report whether a file or folder in the Workspace or a Writable folder is hidden or protected.
	// Hides is also asked once about the files above the Workspace in its repository.
	// Their answers are remembered until the path's folder changes. They may be nil.
	Hides, Protects func(path string) bool
	// Environ is the user's environment, which locates the home folder and toolchains' caches.
	Environ []string
	// KeepDir receives what is removed when a protected path is put back. It is created when it is needed.
	KeepDir string
	// Handler answers commands' requests for network.AgentHost, and Forbidden reports the ports of this machine that no
	// command may reach. They may be nil.
	Handler   http.Handler
	Forbidden func(port int) bool
}

// Session is the sandbox of one session. Its methods may be called concurrently.
type Session struct {
	options Options
	// method returns the mechanism to use, or why there is none.
	method func() (method, error)

	mu     sync.Mutex
	closed bool
	// The first command sets places, tree, guard and helper.
	places *places
	tree   *tree
	guard  *guard
	helper *helper
	index  gitIndex
	// secrets is what the output of commands is masked for.
	secrets secrets
}

// New returns a session's sandbox. It costs nothing until the first command starts. The caller must call Close.
func New(options Options) *Session {
	return &Session{options: options, method: probedMethod}
}

// newWith returns a Session that uses a method without testing it.
func newWith(m method, options Options) *Session {
	return &Session{options: options, method: func() (method, error) { return m, nil }}
}

// open prepares what a command needs, and replaces a helper that has died. The caller holds s.mu.
func (s *Session) open(method method) (err error) {
	if s.closed {
		return errors.New("the session's sandbox is closed")
	}
	if s.places == nil {
		s.places, err = findPlaces(s.options)
		if err != nil {
			return err
		}
		s.tree = newTree(s.places, s.options.Hides, s.options.Protects)
		s.guard = newGuard(s.places, s.tree, s.options, method.Mechanism != Landlock)
	}
	if s.helper != nil && s.helper.hasEnded() {
		s.helper.close()
		s.helper = nil
		_ = os.Mkdir(s.places.temp, 0o700) // A helper that ends in good order removes it.
	}
	if s.helper == nil {
		s.helper, err = startHelper(method, s.places.temp, s.options)
	}
	return err
}

// TempDir returns the commands' temporary folder, which has the same path outside the sandbox. It is "" until the
// first command has started.
func (s *Session) TempDir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.places == nil {
		return ""
	}
	return s.places.temp
}

// Unconfined runs change, which may alter protected paths with the user's approval, as an edit or a command outside the
// sandbox does. What is altered meanwhile is not blamed on a job, and so is not put back.
func (s *Session) Unconfined(change func()) {
	s.mu.Lock()
	guard := s.guard
	if guard == nil {
		s.mu.Unlock()
		change()
		return
	}
	guard.pause()
	s.shareBaseline()
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		guard.resume()
		s.shareBaseline()
	}()
	change()
}

// shareBaseline tells the helper what to put back if the agent dies. The caller holds s.mu.
func (s *Session) shareBaseline() {
	if s.helper != nil {
		s.helper.setBaseline(s.guard.current())
	}
}

// Close kills the session's commands and removes its temporary folder.
func (s *Session) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || s.places == nil {
		s.closed = true
		return nil
	}
	s.closed = true
	if s.helper != nil {
		s.helper.close()
		s.helper = nil
	}
	s.guard.check()
	s.tree.close()
	return removeTree(s.places.temp)
}
