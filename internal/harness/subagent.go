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

// The bounds of subagents. maxParallel bounds those that one agent has at once.
const (
	maxDepth       = 2
	maxTasks       = 24 // in one run, at all depths
	maxChildRounds = 100
)

// team is what the main agent and its subagents share in one run.
type team struct {
	// standing has the rules that hold for every session.
	standing *policy.Policy
	// policy has the session's grants.
	policy atomic.Pointer[policy.Policy]
	// asking is held while an approval is open, since the user gets one at a time.
	asking chan struct{}
	// editing makes an edit's check that the file is unchanged one step with its write.
	editing sync.Mutex
	tasks   atomic.Int32
}

func (a *Agent) newTeam(session *store.Session) (*team, error) {
	t := &team{asking: make(chan struct{}, 1)}
	t.policy.Store(a.Policy)
	if err := t.grantFrom(a.Saved); err != nil {
		return nil, err
	}
	t.standing = t.rules()
	return t, t.grantFrom(session.Grants)
}

func (t *team) grantFrom(source func() ([]string, error)) error {
	if source == nil {
		return nil
	}
	rules, err := source()
	return cmp.Or(err, t.grant(rules))
}

func (t *team) rules() *policy.Policy { return t.policy.Load() }

func (t *team) grant(allow []string) error {
	rules, err := t.rules().With(allow)
	if err == nil {
		t.policy.Store(rules)
	}
	return err
}

func (r *run) depth() int {
	if r.parent == nil {
		return 0
	}
	return r.parent.depth() + 1
}

// delegate runs a subagent in the same journal, under the same rules and ctx.
func (r *run) delegate(ctx context.Context, task transcript.Task) (string, error) {
	if r.team.tasks.Add(1) > maxTasks {
		return "", fmt.Errorf("a run starts at most %d subagents: do the rest yourself", maxTasks)
	}
	agent, err := r.agentFor(task.Profile)
	if err != nil {
		return "", err
	}
	task.Name = cmp.Or(task.Name, task.Profile, "subagent")
	child := &run{
		Agent: agent, Turn: r.Turn, team: r.team, parent: r, name: task.Name,
		actor: fmt.Sprintf("t%d-%d", task.Anchor.Seq, task.Anchor.Position),
	}
	started, err := child.append(task)
	if err != nil {
		return "", err
	}
	child.history = newHistory(r.Session, child.actor, started.Seq-1)
	return child.loop(ctx, min(cmp.Or(r.MaxRounds, maxChildRounds), maxChildRounds))
}

// agentFor keeps this run's model unless the profile names one.
func (r *run) agentFor(profileName string) (*Agent, error) {
	if profileName == "" {
		return r.Agent, nil
	}
	profile, err := r.Profiles.Find(profileName)
	if err != nil {
		return nil, err
	}
	agent := *r.Agent
	if profile.Model != "" || profile.Effort != "" {
		other, err := r.Switch(transcript.Setting{Model: cmp.Or(profile.Model, r.Name), Effort: cmp.Or(profile.Effort, r.Effort)})
		if err != nil {
			return nil, err
		}
		agent = *other
	}
	agent.Profile = profile
	return &agent, nil
}
