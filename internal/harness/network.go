package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"agent/internal/crash"
	"agent/internal/policy"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// maxRefusedHosts limits how many of the hosts that were refused to jobs one note names.
const maxRefusedHosts = 10

var errNotAsked = errors.New("the user could not be asked, since the agent's turn was over")

// hostAsker is a sandboxed command or a screenshot, as the approval of a host needs it.
type hostAsker struct {
	// Either command is set, or page, which is the screenshot's URL.
	command, page string
	// anchor is the command's call. It is zero for a job, since a call's result closes the call's approval.
	anchor transcript.Anchor
	// mayAsk is false if only the rules can allow a host.
	mayAsk    bool
	questions *hostQuestions
}

// hostQuestions runs the approvals of hosts during a call or, for jobs, during a run. An approval stays open when
// the connection that asked has gone, because only a decision, or the end of that call or run, closes it on the screen.
type hostQuestions struct {
	ctx    context.Context
	cancel context.CancelFunc
	// mu keeps a question from starting while close waits.
	mu   sync.Mutex
	open sync.WaitGroup
	// blocked is set once there was nobody to ask.
	blocked atomic.Bool
}

func newHostQuestions(ctx context.Context) *hostQuestions {
	q := &hostQuestions{}
	q.ctx, q.cancel = context.WithCancel(ctx)
	return q
}

// ask starts question, and waits for its answer or for ctx.
func (q *hostQuestions) ask(ctx context.Context, question func(context.Context) error) error {
	answer := make(chan error, 1)
	q.mu.Lock()
	if q.ctx.Err() != nil {
		answer <- errNotAsked
	} else {
		q.open.Go(func() {
			defer crash.Guard()
			answer <- question(q.ctx)
		})
	}
	q.mu.Unlock()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// close withdraws the open questions and waits for them, so that none is recorded later.
func (q *hostQuestions) close() {
	q.mu.Lock()
	q.cancel()
	q.mu.Unlock()
	q.open.Wait()
}

// allowHost decides whether a sandboxed command may reach host:port, and asks the user if need be.
func (r *run) allowHost(ctx context.Context, asker hostAsker, address string) error {
	grants, err := r.judgeHost(address)
	switch {
	case err != nil || grants == nil:
		return err
	case !asker.mayAsk:
		return errors.New("a command that runs unasked because it only reads has no network")
	case r.Approve == nil:
		asker.questions.blocked.Store(true)
		return errors.New(blockedText(grants))
	}
	return asker.questions.ask(ctx, func(ctx context.Context) error { return r.askForHost(ctx, asker, address) })
}

// judgeHost returns the error for a host that is denied, the rules to offer for one that needs approval, or neither.
func (r *run) judgeHost(address string) (grants []string, err error) {
	rules, need := r.shared.rules(), policy.Network(address)
	verdict := rules.Judge(need)
	if r.Yes && verdict.Effect == policy.Ask {
		// --yes stands for the rule that allows every host, which leaves out this machine's own ports.
		rules, _ = rules.With([]string{"network(*)"}) // The rule is well formed.
		verdict = rules.Judge(need)
	}
	if verdict.Effect == policy.Deny {
		return nil, deniedByRule(verdict)
	}
	if denial, found := r.shared.deniedHosts.Load(strings.Join(verdict.Grants, " ")); found {
		return nil, denial.(error)
	}
	return verdict.Grants, nil
}

// askForHost puts a host to the user. A denial holds until the run ends, since package managers try again and again.
func (r *run) askForHost(ctx context.Context, asker hostAsker, address string) error {
	if r.shared.lockApprovals(ctx) != nil {
		return errNotAsked
	}
	defer r.shared.unlockApprovals()
	grants, err := r.judgeHost(address) // The user may have decided while this question waited for its turn.
	if err != nil || grants == nil {
		return err
	}
	request := transcript.Approval{
		Anchor: asker.anchor, Tool: "shell", Host: address, Grants: grants,
		Preview: transcript.Preview{Title: "Let a command connect to " + address, Command: asker.command},
	}
	if asker.page != "" {
		request.Tool, request.Preview = "screenshot", transcript.Preview{Title: "Let the browser and commands connect to " + address, Text: asker.page}
	}
	_, err = r.approve(ctx, request, policy.Network(address))
	if refused, denied := errors.AsType[refusal](err); denied && refused.state == transcript.CallBlocked {
		asker.questions.blocked.Store(true)
	} else if denied {
		r.shared.deniedHosts.Store(strings.Join(grants, " "), err)
	} else if ctx.Err() != nil {
		return errors.New("the user did not answer in time")
	}
	return err
}

// allowJobHost is allowHost for a job, which follows the session's latest run. It keeps each refusal for a note.
func (b *sessionSandbox) allowJobHost(ctx context.Context, asker hostAsker, address string) error {
	b.mu.Lock()
	r := b.lastRun
	b.mu.Unlock()
	asker.questions = r.shared.jobQuestions
	err := r.allowHost(ctx, asker, address)
	if err == nil || ctx.Err() != nil {
		return err
	}
	sentence := fmt.Sprintf("The sandbox kept a job from reaching %s: %v. Its command was: %s", address, err, tool.Clip(transcript.Line(asker.command), 200))
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.refusedHosts) < maxRefusedHosts && !slices.Contains(b.refusedHosts, sentence) {
		b.refusedHosts = append(b.refusedHosts, sentence)
	}
	return err
}

// refusedHostNotes tells the user and the model of the hosts that jobs were refused, unless the window does already.
func (r *run) refusedHostNotes() (notices []transcript.Notice) {
	box := r.shared.sandbox.Load()
	if box == nil {
		return nil
	}
	box.mu.Lock()
	defer box.mu.Unlock()
	for _, sentence := range box.refusedHosts {
		if notice := (transcript.Notice{Text: sentence, ForModel: "[" + sentence + "]"}); r.shown.add(notice) {
			notices = append(notices, notice)
		}
	}
	box.refusedHosts = nil
	return notices
}
