package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agent/internal/adopt"
	"agent/internal/console"
	"agent/internal/headless"
	"agent/internal/media"
	"agent/internal/model/demo"
	"agent/internal/sandbox/network"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

type sendOptions struct {
	*invocation
	setup
	session, key  string
	latest        bool
	json, deliver bool
	attach        []string
	timeout       time.Duration
	worktree      worktreeFlag
	schemaFile    string
	// given reports whether the flag of that name is on the command line.
	given func(name string) bool

	out *headless.Printer
}

func newSend(inv *invocation) *cobra.Command {
	o := &sendOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "send [PROMPT] [-]",
		Short: "Run one turn without a screen, or deliver files to the browser",
		Long: `Run one turn without a screen. The reply goes to stdout and progress to stderr.
Piped stdin is added to the prompt; "-" waits for it however long it takes.

Exit codes: 0 completed, 1 failed, 2 usage or config, 3 blocked (an approval or an
answer was needed and nobody could give it, or a hook ended the turn), 130 interrupted.`,
		Example: `  git diff | agent send "review this"
  agent send --allow 'shell(go test *)' --allow edit "fix the failing test"
  agent send --mode auto "make the tests pass"
  agent send -c --json "and now the docs"
  git diff | agent send --ephemeral --max-cost 0.50 --output-schema review.json "review this"
  agent send --deliver "Nightly run" --attach chart.png --attach timings.csv`,
		RunE: func(c *cobra.Command, args []string) error { return o.run(c.Context(), args) },
	}
	c.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		err = c.Root().FlagErrorFunc()(c, err)
		asJSON := slices.Contains(inv.args, "--json") // Parsing may have stopped before it reached --json.
		return errors.Join(err, headless.NewPrinter(inv.Console, asJSON).Finish(transcript.Result{Status: transcript.Failed, Error: err.Error(), ErrorCode: transcript.InternalError, Deliveries: []string{}}))
	})
	flags := c.Flags()
	flags.BoolVarP(&o.latest, "continue", "c", false, "continue the workspace's latest session")
	flags.StringVar(&o.session, "session", "", "continue the session `ID`")
	flags.BoolVar(&o.json, "json", false, "print events as JSON, one a line, the result last")
	flags.StringArrayVar(&o.attach, "attach", nil, "give the model, or deliver, this `FILE` (repeatable)")
	addPermissionFlags(c, &o.Permissions)
	addYesFlag(c, &o.Permissions)
	o.worktree.addTo(c)
	flags.StringVar(&o.key, "key", "", "a retry `KEY`: sending the same again gives the first result")
	flags.IntVar(&o.MaxRounds, "max-rounds", 0, "fail after `N` replies of the model")
	flags.DurationVar(&o.timeout, "timeout", 0, "fail after this long, such as 90s or 10m")
	o.addAutomationFlags(c)
	flags.BoolVar(&o.deliver, "deliver", false, "deliver the text and files to the companion, with no model")
	flags.BoolVar(&o.Demo, "demo", false, "run a scripted model in a temporary workspace")
	return c
}

// run prints exactly one result however the command ends, even if the message is refused.
func (o *sendOptions) run(ctx context.Context, args []string) error {
	o.out = headless.NewPrinter(o.Console, o.json)
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.timeout, transcript.WithCode(transcript.TimeoutError, fmt.Errorf("timed out after %s", o.timeout)))
		defer cancel()
	}
	o.kind, o.attended, o.runs = session.Headless, o.Interactive(), !o.deliver
	result := transcript.Result{Deliveries: []string{}}
	err := o.checkFlags()
	if err == nil && len(args) > 1 { // A lone word is the prompt.
		err = refuseDetachedName(o.args)
	}
	if o.given("output-schema") {
		o.out.PrintOutputOnly()
	}
	if client, outside := network.AgentClient(); err == nil && o.deliver && outside == nil {
		err = o.deliverFromSandbox(ctx, client, args, &result)
	} else if err == nil {
		err = o.withApp(o.setup, func(a *app) error {
			if !o.deliver {
				o.warnUntrusted(a.Config)
			}
			return o.send(ctx, a, args, &result)
		})
	}
	if err != nil && ctx.Err() != nil {
		err = headless.StopCause(ctx)
	}
	if errors.Is(err, context.Canceled) {
		result.Status, result.Error = transcript.Interrupted, ""
	} else if err != nil {
		result.Fail(err)
	}
	printErr := o.out.Finish(result)
	if err == nil && o.key != "" && result.Status != transcript.Completed {
		o.out.Progress("This is the result of key %q for good: to run the prompt again, give a new key.", o.key)
	}
	return cmp.Or(err, printErr, exitErrorOf(result))
}

// exitErrorOf returns the error that gives a result its exit code.
func exitErrorOf(result transcript.Result) error {
	switch result.Status {
	case transcript.Failed:
		return exitError{errors.New(result.Error), exitFailed}
	case transcript.Blocked:
		return exitError{errors.New("blocked: " + cmp.Or(result.Error, "nobody could approve a call or answer a question; allow a call with --allow RULE or --yes")), exitBlocked}
	case transcript.Interrupted:
		return exitError{errors.New(cmp.Or(result.Error, "interrupted")), exitInterrupted}
	default:
		return nil
	}
}

func (o *sendOptions) checkFlags() error {
	if o.MaxRounds < 0 || o.timeout < 0 {
		return usage("--max-rounds and --timeout cannot be negative")
	}
	return cmp.Or(
		exclusive(map[string]bool{"--continue": o.latest, "--session": o.session != "", "--demo": o.Demo}),
		exclusive(map[string]bool{"--deliver": o.deliver, "--demo": o.Demo, "--worktree": o.worktree.given}),
		exclusive(map[string]bool{"--session": o.session != "", "--worktree": o.worktree.given}),
		exclusive(map[string]bool{"--ephemeral": o.Ephemeral, "--worktree": o.worktree.given}),
		o.checkAutomationFlags(),
	)
}

// readContent returns the text and the files to send, once it has checked them.
func (o *sendOptions) readContent(ctx context.Context, args []string) (string, []media.File, error) {
	limits := media.Model
	if o.deliver {
		limits = media.Delivery
	}
	files, err := console.Await(ctx, func() ([]media.File, error) { return o.openAttachments(limits) })
	if err != nil {
		return "", nil, err
	}
	if o.deliver || len(files) > 0 {
		if err := o.refuseFileAsText(args, files, limits); err != nil {
			return "", nil, err
		}
	}
	text := joinArguments(args)
	if !o.attachesStdin() {
		text, err = o.readPrompt(ctx, args, len(files) > 0)
		if err != nil {
			return "", nil, err
		}
	}
	return text, files, session.CheckContent(text, o.key, files, limits)
}

func (o *sendOptions) send(ctx context.Context, a *app, args []string, result *transcript.Result) error {
	if o.Demo && len(args) == 0 {
		args = []string{demo.Prompt}
	}
	text, files, err := o.readContent(ctx, args)
	if err != nil {
		return err
	}
	o.noteUnusableCommands(a, text)
	result.SessionID, err = o.target(ctx, a)
	if err != nil {
		return err
	}
	if o.deliver {
		return o.deliverTo(ctx, a, session.Deliver{Text: text, Files: files, Key: o.key}, result)
	}
	if result.SessionID == o.env.Get("AGENT_SESSION") {
		return usage("a tool cannot prompt the session that is running it; it can --deliver to it")
	}
	if o.Demo {
		o.Note("Demo: the model is a script, and the workspace is temporary.")
	}
	if o.Demo && !o.Ephemeral {
		defer o.Note("To see what it delivered: agent companion --session %s", result.SessionID)
	}
	ended, err := headless.Turn{
		Printer: o.out, Host: a.host, SessionID: result.SessionID, LocalFlags: o.localFlags(), OpenLink: a.companion.OpenQuestion,
		Message: session.Submit{Text: text, Files: files, Source: transcript.FromScript, Key: o.key},
	}.Run(ctx)
	if err == nil {
		*result = ended
		o.checkOutput(result)
	}
	return err
}

// checkOutput fails a completed turn whose answer does not fit --output-schema. The run has checked its own
// answer, but a retry with --key gets the result of an earlier run, which may have had another schema or none.
func (o *sendOptions) checkOutput(result *transcript.Result) {
	if o.OutputSchema == nil || result.Status != transcript.Completed && result.Status != transcript.Blocked {
		return
	}
	output, err := o.OutputSchema.Read(result.Text)
	result.Output = output
	if err != nil && result.Status == transcript.Completed {
		result.Fail(transcript.WithCode(transcript.SchemaError, fmt.Errorf("the answer does not fit the schema: %w", err)))
	}
}

// localFlags names the flags given that another process could not honour.
func (o *sendOptions) localFlags() []string {
	given := []bool{o.Yes, len(o.Allow) > 0, o.setting.Model != "", o.setting.Effort != "", o.setting.Profile != "", o.MaxRounds > 0,
		o.Mode != "", len(o.Deny) > 0, len(o.AddDirs) > 0}
	var names []string
	for i, name := range []string{"--yes", "--allow", "--model", "--effort", "--profile", "--max-rounds", "--mode", "--deny", "--add-dir"} {
		if given[i] {
			names = append(names, name)
		}
	}
	return append(names, o.automationFlags()...)
}

// target returns the session to send to, which it creates if need be.
func (o *sendOptions) target(ctx context.Context, a *app) (id string, err error) {
	id = o.session
	if o.deliver {
		id = cmp.Or(id, o.env.Get("AGENT_SESSION"))
	}
	if id == "" && o.key != "" {
		id = a.Store.SessionOfKey(o.key)
	}
	if id != "" {
		return id, nil
	}
	id, err = o.existing(a)
	if err == nil && id == "" {
		id, err = o.create(ctx, a)
	}
	if err != nil {
		return "", err
	}
	if o.key == "" {
		return id, nil
	}
	return a.Store.BindKey(o.key, id)
}

// existing returns the session that the flags imply, or "" for a new one.
func (o *sendOptions) existing(a *app) (string, error) {
	if o.latest && o.worktree.given {
		return o.worktree.latest(a)
	}
	if o.deliver && !o.latest {
		if info, found, err := a.host.LatestInTerminal(); found || err != nil {
			return info.ID, err
		}
	} else if !o.latest {
		return "", nil
	}
	info, found, err := a.host.Latest()
	if err != nil || found || o.deliver {
		return info.ID, err
	}
	advice := []string{"there is no session to continue in this workspace: leave out -c"}
	if nearby, found := a.host.LatestInRepository(); found {
		advice = append(advice, fmt.Sprintf("For the repository's latest, use `-C %s --session %s`", console.Quote(nearby.Workspace), nearby.ID))
	}
	return "", usage("%s", strings.Join(append(advice, adopt.Hints(a.host, a.Dir, true)...), ". "))
}

// create makes a session that is deleted again unless something is committed to it.
func (o *sendOptions) create(ctx context.Context, a *app) (string, error) {
	if err := a.checkModel(); err != nil && !o.deliver {
		return "", err
	}
	if o.Demo {
		a.purgeOldDemos(ctx)
	}
	sessions := a.Store
	if o.worktree.given {
		dir, notes, err := a.createWorktree(ctx, o.worktree.name)
		if err != nil {
			return "", err
		}
		o.Notes(notes)
		sessions = store.New(a.Config.DataDir, dir)
	}
	id, err := sessions.CreateForScript()
	if err != nil {
		return "", err
	}
	_, err = a.host.Open(ctx, session.Open{ID: id})
	return id, err
}

func (o *sendOptions) deliverTo(ctx context.Context, a *app, delivery session.Deliver, result *transcript.Result) error {
	receipt, err := session.Call(ctx, a.host.Session(result.SessionID), delivery)
	if err != nil {
		return err
	}
	return o.printReceipt(receipt, result)
}

// deliverFromSandbox delivers for a sandboxed command, which can reach neither the config, the data folder nor the owner's socket.
func (o *sendOptions) deliverFromSandbox(ctx context.Context, client *http.Client, args []string, result *transcript.Result) error {
	text, files, err := o.readContent(ctx, args)
	if err != nil {
		return err
	}
	result.SessionID = cmp.Or(o.session, o.env.Get("AGENT_SESSION"))
	if result.SessionID == "" {
		return usage("a command in the sandbox can only deliver to its own session, and this one has none")
	}
	receipt, err := wire.DeliverFromSandbox(ctx, client, network.AgentHost, result.SessionID, session.Deliver{Text: text, Files: files, Key: o.key})
	if err != nil {
		return err
	}
	return o.printReceipt(receipt, result)
}

func (o *sendOptions) printReceipt(receipt transcript.Event, result *transcript.Result) error {
	id := receipt.Body.(transcript.Delivery).ID
	result.Status, result.Deliveries = transcript.Completed, []string{id}
	if o.json {
		return o.out.Event(receipt)
	}
	_, err := fmt.Fprintln(o.Out, id)
	return err
}
