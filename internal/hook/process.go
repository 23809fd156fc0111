package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"agent/internal/config"
	"agent/internal/media"
	"agent/internal/tool"
)

const (
	// maxKeptBytes is how much of each stream is kept. It fits an updated input of any size that a call may have.
	maxKeptBytes = 8 << 20
	// maxPrintedBytes is where a hook is stopped. Below it a noisy hook runs on, so that its exit code still counts.
	maxPrintedBytes = 128 << 20
	// stopGrace is how long a hook has to clean up, and how long its children may outlive it.
	stopGrace = 500 * time.Millisecond
)

var errTimedOut = errors.New("timed out")

// result is how a hook's process ended.
type result struct {
	stdout, stderr string
	code           int
	// err says why there is no exit code. It completes the phrase "The hook ...".
	err error
}

// execute runs a hook's command with input on its stdin. It leaves no process of the hook's session behind.
func (s *Session) execute(ctx context.Context, h config.Hook, input string, variables ...string) result {
	words, err := s.commandLine(h)
	if err != nil {
		return result{err: fmt.Errorf("could not start: %w", err)}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, h.Timeout, fmt.Errorf("%w after %g s and was stopped", errTimedOut, h.Timeout.Seconds()))
	defer cancel()
	flooded := func() { stop(fmt.Errorf("printed more than %s and was stopped", media.Size(maxPrintedBytes))) }
	stdout, stderr := &output{flooded: flooded}, &output{flooded: flooded}

	cmd := exec.CommandContext(ctx, words[0], words[1:]...)
	cmd.Dir, cmd.WaitDelay = folderOf(h, s.workspace), stopGrace
	cmd.Env = slices.Concat(environOf(h, s.workspace, s.environ), []string{"AGENT_SESSION=" + s.id}, variables)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), stdout, stderr
	kill, err := tool.StartGroup(cmd)
	if err != nil && ctx.Err() != nil { // On a busy machine, a short timeout can pass before the start.
		return result{err: context.Cause(ctx)}
	}
	if err != nil {
		return result{err: fmt.Errorf("could not start: %w", err)}
	}
	_ = cmd.Wait() // ProcessState says all that matters. A hook need not read its input or close its output.
	kill()

	ended := result{stdout: stdout.text(), stderr: stderr.text(), code: cmd.ProcessState.ExitCode()}
	switch {
	case ctx.Err() != nil:
		ended.err = context.Cause(ctx)
	case ended.code < 0:
		ended.err = fmt.Errorf("crashed (%s)", cmd.ProcessState)
	}
	return ended
}

func (s *Session) commandLine(h config.Hook) ([]string, error) {
	if h.Args != nil {
		return programWords(h, s.workspace), nil
	}
	shell, err := tool.FindShell()
	return []string{shell, "-c", h.Command}, err
}

// programWords returns the program and the arguments of a hook that runs without a shell.
func programWords(h config.Hook, workspace string) []string {
	words := append([]string{h.Command}, h.Args...)
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", folderOf(h, workspace))
	}
	return words
}

func environOf(h config.Hook, workspace string, environ []string) []string {
	dir := folderOf(h, workspace)
	return slices.Concat(tool.CommandEnviron(environ, dir), h.Env, []string{"CLAUDE_PROJECT_DIR=" + dir})
}

// folderOf returns the folder in which a hook runs.
func folderOf(h config.Hook, workspace string) string { return cmp.Or(h.ProjectDir, workspace) }

// output keeps the start of a stream, and calls flooded once the stream is too long.
type output struct {
	kept    bytes.Buffer
	printed int
	flooded func()
}

func (o *output) Write(p []byte) (int, error) {
	o.kept.Write(p[:min(len(p), maxKeptBytes-o.kept.Len())])
	o.printed += len(p)
	if o.printed > maxPrintedBytes {
		o.flooded()
	}
	return len(p), nil
}

// text returns what was kept as UTF-8, without a byte order mark or carriage returns.
func (o *output) text() string {
	text, _ := config.ReadText(&o.kept, 2*maxKeptBytes) // Bytes that are not UTF-8 are replaced, and the rest is still of use.
	return strings.TrimSpace(text)
}

// LoadExports runs the `export` lines that SessionStart hooks have written to their EnvFile, and removes that file.
// Exports then returns the variables. LoadExports returns a problem for the user, or "".
func (s *Session) LoadExports(ctx context.Context, envFile string) (problem string) {
	defer os.Remove(envFile)
	if info, err := os.Stat(envFile); err != nil || info.Size() == 0 {
		return ""
	}
	const separator = "\x00\x00" // This is the end of the last variable, and one more NUL.
	script := config.Hook{Command: `env -0; printf '\0'; . "$CLAUDE_ENV_FILE" >&2; env -0`, Timeout: time.Minute}
	ended := s.execute(ctx, script, "", "CLAUDE_ENV_FILE="+envFile)
	if ended.err != nil || ended.code != 0 {
		return "The variables in CLAUDE_ENV_FILE could not be read. " + clip(ended.stderr, maxProblemBytes)
	}
	before, after, _ := strings.Cut(ended.stdout, separator)
	unchanged := strings.Split(before, "\x00")
	s.mu.Lock()
	defer s.mu.Unlock()
	for variable := range strings.SplitSeq(after, "\x00") {
		if variable != "" && !slices.Contains(unchanged, variable) {
			s.exported = append(s.exported, variable)
		}
	}
	return ""
}

// Exports returns the variables that hooks have set for the session's commands, as NAME=VALUE.
func (s *Session) Exports() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.exported)
}
