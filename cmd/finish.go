package cmd

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/host"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/workspace"
)

const (
	// finishCommand is the hidden command that finishes the runs of a terminal that has quit. It reads
	// a handover from stdin, answers with one line, and exits when the runs have ended.
	finishCommand = "finish-runs"
	// tookOver is that line if all went well. Any other is an error.
	tookOver = "ok"
	// briefCall is how long a running call may take before the user is told that it is waited for.
	briefCall = 500 * time.Millisecond
)

// handover is all that a terminal passes to the process that finishes its runs.
type handover struct {
	Options workspace.Options
	// Limits are by workspace. They replace those in the config's files, which may have changed since the terminal read them.
	Limits map[string]limits
	Runs   []host.SuspendedRun
}

// limits are the parts of a config that say what a run may do.
type limits struct {
	Permissions            config.Permissions
	Profiles               map[string]config.Profile
	Hooks                  []config.Hook
	AddDirs, WithheldTools []string
}

func limitsOf(c *config.Config) limits {
	return limits{c.Permissions, c.Profiles, c.Hooks, c.AddDirs, c.WithheldTools}
}

func (l limits) applyTo(c *config.Config) {
	c.Permissions, c.Profiles, c.Hooks, c.AddDirs, c.WithheldTools = l.Permissions, l.Profiles, l.Hooks, l.AddDirs, l.WithheldTools
}

// finishHeadless hands the terminal's runs over to a new process, once their running calls have ended.
func (o *tuiOptions) finishHeadless(ctx context.Context, a *app, shown session.Held) error {
	ctx = context.WithoutCancel(ctx) // From here on, closing the terminal stops nothing.
	if err := shown.Release(); err != nil {
		return err
	}
	o.noteUnfinished(ctx, a)
	brief, cancel := context.WithTimeout(ctx, briefCall)
	defer cancel()
	if a.host.Suspend(brief) != nil {
		o.Note("A call is still running, so this process stays until it ends.")
		o.Note("It goes on even if your shell says Stopped, or you close the terminal.")
		console.MoveToBackground(o.In)
	}
	// This comes after the move, because a bash that exits sends SIGTERM to its stopped jobs.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := a.host.Suspend(ctx); err != nil {
		return err
	}
	return a.host.HandOver(func(runs []host.SuspendedRun) error {
		if err := o.startFinisher(a.handover(runs)); err != nil {
			return fmt.Errorf("the run is interrupted, since it could not be finished headless: %w", err)
		}
		return nil
	})
}

func (a *app) handover(runs []host.SuspendedRun) handover {
	h := handover{Options: a.options, Limits: map[string]limits{}, Runs: runs}
	a.worktrees.mu.Lock()
	defer a.worktrees.mu.Unlock()
	for _, w := range append([]*workspace.Workspace{a.Workspace}, a.worktrees.opened...) {
		h.Limits[w.Dir] = limitsOf(w.Config)
	}
	return h
}

// startFinisher starts a process that has no terminal, and waits until it has taken the runs over.
func (inv *invocation) startFinisher(h handover) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(h)
	if err != nil {
		return err
	}
	finisher := exec.Command(binary, finishCommand)
	finisher.Env, finisher.Dir, finisher.SysProcAttr = inv.env, inv.dir, console.Detached()
	finisher.Stdin = bytes.NewReader(encoded)
	answers, err := finisher.StdoutPipe()
	if err != nil {
		return err
	}
	defer answers.Close()
	if err := finisher.Start(); err != nil {
		return err
	}
	answer, _ := bufio.NewReader(answers).ReadString('\n') // With no line, the process has died.
	answer = strings.TrimSpace(answer)
	if answer != tookOver {
		return errors.New(cmp.Or(answer, "the new process ended at once"))
	}
	return finisher.Process.Release()
}

func newFinish(inv *invocation) *cobra.Command {
	return &cobra.Command{
		Use: finishCommand, Hidden: true, Args: arguments(0),
		RunE: func(c *cobra.Command, _ []string) error {
			err := inv.finishRuns(c.Context())
			if err != nil {
				inv.Say("%v", err)
			}
			return err
		},
	}
}

func (inv *invocation) finishRuns(ctx context.Context) error {
	var h handover
	if err := json.NewDecoder(inv.In).Decode(&h); err != nil {
		return err
	}
	h.Options.Amend = func(dir string, c *config.Config) {
		if kept, found := h.Limits[dir]; found {
			kept.applyTo(c)
		}
	}
	inv.workspace, inv.setting = h.Options.Dir, h.Options.Setting
	return inv.withApp(setup{Options: h.Options, kind: session.Headless, runs: true}, func(a *app) (errs error) {
		if a.Dir != h.Options.Dir || !slices.Equal(a.Permissions.AddDirs, h.Options.AddDirs) {
			return errors.New("the workspace or an added folder has been replaced by a link")
		}
		for _, run := range h.Runs {
			errs = errors.Join(errs, a.host.TakeOver(ctx, run))
		}
		if errs != nil {
			return errs
		}
		inv.Say(tookOver)
		return a.host.AwaitRuns(ctx)
	})
}

// noteUnfinished names the runs that go on when the terminal has quit. The session on the screen must have been released.
func (o *tuiOptions) noteUnfinished(ctx context.Context, a *app) {
	for _, run := range a.host.Background() {
		if info, _ := session.Call(ctx, a.host.Session(run.ID), session.Describe{}); info.Connector == "" { // The session is open.
			o.Note("Finishing “%s” headless. To follow it: agent --session %s", transcript.Line(run.Title), run.ID)
		}
	}
}
