package harness

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"agent/internal/policy"
	"agent/internal/transcript"
	"agent/store"
)

// The limits on subagents. maxParallel limits how many one agent runs at once.
const (
	maxDepth       = 2
	maxTasks       = 24 // in one run, at all depths
	maxChildRounds = 100
)

// sharedState is what the main agent and its subagents share in one run.
type sharedState struct {
	// standing has the rules that hold for every session.
	standing *policy.Policy
	// policy has the standing rules and the session's grants.
	policy atomic.Pointer[policy.Policy]
	// approving is a lock that is held while an approval is open, so that the user sees one at a time.
	approving chan struct{}
	// editing is held during an edit, so that no other edit comes between its check of the file and its write.
	editing sync.Mutex
	tasks   atomic.Int32
	// checkpoints is the progress of the run's checkpoints.
	checkpoints runCheckpoints
	// hooks is nil if the run has none.
	hooks *runHooks
	// lastMode is the policy.Mode as the run last saw it.
	lastMode atomic.Int32

	// sandbox is nil until a command of the session has needed one.
	sandbox         atomic.Pointer[sessionSandbox]
	creatingSandbox sync.Once
	jobQuestions    *hostQuestions
	// deniedHosts maps the rule that was offered for a host to the error of the user's denial.
	deniedHosts sync.Map
}

func (a *Agent) newSharedState(session *store.Session) (*sharedState, error) {
	s := &sharedState{approving: make(chan struct{}, 1)}
	s.policy.Store(a.Policy)
	if a.Saved != nil {
		saved, err := a.Saved()
		if err := cmp.Or(err, s.grant(saved)); err != nil {
			return nil, err
		}
	}
	s.standing = s.rules()
	grants, err := session.Grants()
	return s, cmp.Or(err, s.grant(grants))
}

func (s *sharedState) rules() *policy.Policy { return s.policy.Load() }

func (s *sharedState) grant(allow []string) error {
	rules, err := s.rules().With(allow)
	if err == nil {
		s.policy.Store(rules)
	}
	return err
}

// delegate runs a subagent and returns its answer. The subagent shares this run's journal, rules and ctx.
func (r *run) delegate(ctx context.Context, task transcript.Task) (string, error) {
	if r.shared.tasks.Add(1) > maxTasks {
		return "", fmt.Errorf("a run starts at most %d subagents: do the rest yourself", maxTasks)
	}
	agent, err := r.agentFor(task.Profile)
	if err != nil {
		return "", err
	}
	task.Name = cmp.Or(task.Name, task.Profile, "subagent")
	child := &run{
		Agent: agent, Turn: r.Turn, shared: r.shared, spending: r.spending, parent: r, depth: r.depth + 1, name: task.Name,
		actor: fmt.Sprintf("t%d-%d", task.Anchor.Seq, task.Anchor.Position),
	}
	started, err := r.Session.AppendAs(child.actor, task)
	if err != nil {
		return "", err
	}
	child.history = newHistory(r.Session, child.actor, started.Seq-1)
	return child.loop(ctx, min(cmp.Or(r.MaxRounds, maxChildRounds), maxChildRounds))
}

// agentFor returns a subagent's Agent, which has this run's model unless the profile names another.
func (r *run) agentFor(profileName string) (*Agent, error) {
	if profileName == "" {
		return r.Agent, nil
	}
	profile, err := r.Profiles.Find(profileName)
	if err != nil {
		return nil, err
	}
	if profile.ClaudeModel != "" && r.Sibling != nil {
		profile.Model = r.Sibling(r.Name, profile.ClaudeModel)
	}
	agent := *r.Agent
	if profile.Model != "" || profile.Effort != "" {
		other, err := r.Switch(transcript.Setting{Model: cmp.Or(profile.Model, r.Name), Effort: cmp.Or(profile.Effort, r.Effort)})
		if err != nil {
			return nil, err
		}
		if err := other.CheckBudget(); err != nil {
			return nil, err
		}
		agent = *other
	}
	agent.Profile = profile
	return &agent, nil
}
