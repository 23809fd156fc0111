package host

import (
	"context"

	"agent/internal/channel"
	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/media"
	"agent/internal/project"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
	"agent/store"
)

func init() {
	handleCall((*openSession).readPaths)
	handleUnopened(reference.readJobs)
	handleUnopened(reference.stopJob)
	handleUnopened(reference.readServers)
	handleUnopened(reference.restartServer)
	handleCall((*openSession).readResources)
}

// Workspace is what the host needs from a folder.
type Workspace struct {
	Store *store.Store
	// Worktree is the name of the worktree that holds the folder, if one does.
	Worktree string
	// Agent returns what runs messages under a setting, or why nothing can.
	Agent func(transcript.Setting) (*harness.Agent, error)
	// Setting is the command line's. It beats what a session recorded in an earlier process.
	Setting transcript.Setting
	// DefaultProfile is the one that Agent takes for a setting that names none. Empty means build.
	DefaultProfile string
	Rules          RuleStore
	Modes          Modes
	// Sandboxes is the one that Agent's agents have. Nil means that there is no sandbox.
	Sandboxes *harness.Sandboxes
	// Checkpoints may be nil. Then only the changes of the edit and write tools are tracked.
	Checkpoints Checkpoints
	// Jobs holds the background commands of the sessions run here.
	Jobs *tool.Jobs
	// MCP starts the MCP servers, if need be, and returns them.
	MCP func() *mcp.Servers
	// Image reads an image of the workspace for showing to the user, if the rules allow that.
	Image func(path string) (media.File, error)
	// Commands, if not nil, returns the slash commands. typed is the name that the user has sent, or "" for a menu.
	Commands func(ctx context.Context, typed string) ([]project.Command, []error)

	// Connectors returns the connectors that can be reached now, in this process or another.
	Connectors func(context.Context) []channel.Connector
	// VisitorAgent returns what answers a connector's conversation, or why nothing does.
	VisitorAgent func(channel.Address) (*harness.Agent, error)
	// ForgetVisitor deletes what a connector keeps of a session that is about to be purged.
	ForgetVisitor func(context.Context, store.Info) error
}

// RuleStore holds the permission rules that outlast a session.
type RuleStore interface {
	Rules() ([]config.Rule, error)
	// Allow saves an allow rule for the workspace, and Forget removes one that was saved.
	Allow(rule string) error
	Forget(rule string) error
}

// store is the default workspace's. It also finds any other workspace's session by its ID.
func (h *Host) store() *store.Store { return h.options.Workspace.Store }

// workspaceAt returns the workspace of a folder, or else the default workspace and false.
func (h *Host) workspaceAt(dir string) (*Workspace, bool) {
	for i, other := range h.options.Others {
		if other.Store.Workspace() == dir {
			return &h.options.Others[i], true
		}
	}
	if dir == h.store().Workspace() {
		return &h.options.Workspace, true
	}
	if opened, _ := h.worktreeAt(dir); opened != nil { // checkRunnable reports the error
		return opened, true
	}
	return &h.options.Workspace, false
}

// workspaceOf returns the workspace that a session has recorded. A session of a folder that
// the host lacks gets the default workspace, through which it can be read but not run.
func (h *Host) workspaceOf(id string) *Workspace {
	if len(h.options.Others) == 0 && !h.hasWorktrees() {
		return &h.options.Workspace
	}
	info, _ := h.store().Info(id) // opening the session reports the error
	workspace, _ := h.workspaceAt(info.Workspace)
	return workspace
}

func (r reference) workspace() *Workspace {
	if r.claimed != nil {
		return r.claimed.workspace
	}
	return r.host.workspaceOf(r.id)
}

func (s *openSession) readPaths(ctx context.Context, query session.ReadPaths) (session.Paths, error) {
	agent, err := s.role.agent()
	if err != nil {
		return session.Paths{}, err
	}
	paths, complete, err := tool.Paths(ctx, tool.Env{Workspace: agent.Workspace, Policy: agent.Policy}, query.Limit)
	return session.Paths{Paths: paths, Complete: complete}, err
}

func (r reference) readJobs(context.Context, session.ReadJobs) ([]session.Job, error) {
	return r.workspace().Jobs.List(r.id), nil
}

func (r reference) stopJob(_ context.Context, command session.StopJob) (session.None, error) {
	return session.None{}, r.workspace().Jobs.Stop(r.id, command.JobID)
}

func (r reference) readServers(context.Context, session.ReadServers) (session.Servers, error) {
	servers := r.workspace().MCP()
	changed := servers.Changed() // before Status, so that no change is missed
	return session.Servers{List: servers.Status(), Changed: changed}, nil
}

func (r reference) restartServer(_ context.Context, command session.RestartServer) (session.None, error) {
	return session.None{}, r.workspace().MCP().Restart(command.Name)
}

func (s *openSession) readResources(ctx context.Context, _ session.ReadResources) ([]session.Resource, error) {
	agent, err := s.role.agent()
	if err != nil || agent.Servers == nil || !agent.Profile.UsesMCP() || s.role.scope.HideUserState {
		return nil, err
	}
	return agent.Servers().Resources(ctx), nil
}
