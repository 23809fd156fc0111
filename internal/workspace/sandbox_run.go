package workspace

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"agent/internal/policy"
	"agent/internal/sandbox"
	"agent/internal/session"
	"agent/internal/tool"
)

// RunSandboxed runs a program with its arguments, or one shell script, as auto mode would run the model's command.
// If the command line's mode is plan, it uses the read-only sandbox. It returns the exit code as a shell reports it,
// and sentences about what the sandbox refused or put back.
func (w *Workspace) RunSandboxed(ctx context.Context, args []string, stdin, stdout, stderr *os.File) (code int, notes []string, err error) {
	if !w.Sandboxes.Available() {
		return 0, nil, invalid("there is no sandbox here, so the command was not run: %s", w.Sandboxes.Support().Reason)
	}
	saved, err := w.Config.Saved()
	if err != nil {
		return 0, nil, err
	}
	rules, err := w.base.Policy.With(saved)
	if err != nil {
		return 0, nil, err
	}
	script := w.scriptOf(args)
	if verdict := rules.Judge(policy.Access{Tool: "shell", Subject: script}); verdict.Effect == policy.Deny {
		return 0, nil, fmt.Errorf("denied by the rule %s", verdict.Rule)
	}
	shell, err := tool.FindShell()
	if err != nil {
		return 0, nil, err
	}

	box := sandbox.New(w.sandboxOptions("", nil))
	defer box.Close()
	process, err := box.Start(ctx, sandbox.Command{
		Args: []string{shell, "-c", script}, Dir: w.Dir, Env: tool.CommandEnviron(w.base.Environ, w.Dir),
		Stdin: stdin, Stdout: stdout, Stderr: stderr, ReadOnly: w.FlagMode() == session.Planning,
		AllowHost: func(_ context.Context, address string) error { return allowByRule(rules, address) },
	})
	if err != nil {
		return 0, nil, fmt.Errorf("cannot start the command: %w", err)
	}
	exit, err := process.Wait()
	report := process.Finish()
	if exit.Signal != 0 {
		exit.Code = 128 + int(exit.Signal)
	}
	return exit.Code, slices.Concat(report.PutBack, report.Refused), err
}

// scriptOf returns a single argument as it is, unless it names a program. Otherwise it quotes each argument.
func (w *Workspace) scriptOf(args []string) string {
	if len(args) == 1 && w.ProgramProblem(args[0]) != "" {
		return args[0]
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
	}
	return strings.Join(words, " ")
}

func allowByRule(rules *policy.Policy, address string) error {
	switch verdict := rules.Judge(policy.Network(address)); verdict.Effect {
	case policy.Allow:
		return nil
	case policy.Deny:
		return fmt.Errorf("denied by the rule %s", verdict.Rule)
	default:
		return fmt.Errorf("no rule allows it: add --allow '%s'", verdict.Grants[0])
	}
}
