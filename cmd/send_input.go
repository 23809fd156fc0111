package cmd

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"agent/internal/config"
	"agent/internal/host"
	"agent/internal/media"
)

// pipePatience is how long an unasked-for pipe may stay silent. Some callers
// leave one open and never write to it.
const pipePatience = 3 * time.Second

// readPrompt joins the arguments and stdin.
func (g *globals) readPrompt(ctx context.Context, args []string, hasFiles bool) (string, error) {
	always := slices.Contains(args, "-")
	prompt := strings.Join(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-" }), " ")
	if isTerminal(g.stdin) && !always {
		return prompt, nil
	}
	stdin := bufio.NewReader(g.stdin)
	if !always && (prompt != "" || hasFiles) {
		patient, cancel := context.WithTimeout(ctx, pipePatience)
		defer cancel()
		_, err := await(patient, func() (string, error) {
			_, _ = stdin.Peek(1) // the read below meets any error again
			return "", nil
		})
		if err != nil {
			if ctx.Err() == nil {
				g.note("agent: stdin stayed silent for %s and is left out; add `-` to wait for it", pipePatience)
			}
			return prompt, ctx.Err()
		}
	}

	piped, err := await(ctx, func() (string, error) { return config.ReadText(stdin, host.MaxPrompt) })
	switch {
	case errors.Is(err, config.ErrTooLong):
		return "", usage(fmt.Errorf("stdin is larger than the %s that a prompt may have: name the file in the prompt instead", media.Size(host.MaxPrompt)))
	case strings.ContainsRune(piped, 0):
		return "", usage(errors.New("stdin is not text (it has NUL bytes): give a file with --attach, and save text as UTF-8"))
	case errors.Is(err, config.ErrNotUTF8): // as a log or a diff may be in a few places, and still be of use
		g.note("agent: the model gets \uFFFD for some characters of stdin: %v", err)
	case err != nil:
		return "", fmt.Errorf("cannot read stdin: %w", err)
	}
	if piped = strings.TrimRight(piped, "\n"); prompt == "" || piped == "" {
		return prompt + piped, nil
	}
	return prompt + "\n\n" + piped, nil
}

func openFiles(paths []string, limits media.Limits) ([]media.File, error) {
	if len(paths) > limits.Files {
		return nil, usage(fmt.Errorf("--attach takes at most %d files, and has %d", limits.Files, len(paths)))
	}
	var files []media.File
	for _, path := range paths {
		file, err := limits.Open(path)
		if err != nil {
			return nil, usage(err)
		}
		files = append(files, file)
	}
	return files, nil
}

// strayFile refuses an argument that is a file and would be sent as text, as all
// but the first of `--attach *.png` would.
func strayFile(args, attached []string, limits media.Limits) error {
	for _, arg := range args {
		if stat, err := os.Stat(arg); err != nil || !stat.Mode().IsRegular() || slices.Contains(attached, arg) {
			continue
		}
		if _, err := limits.Open(arg); err == nil {
			return usage(fmt.Errorf("%s is a file, and would be sent as text: put --attach before each file", arg))
		}
	}
	return nil
}

// expandPrompt replaces a first word that is /NAME with that prompt file, if there is one.
func (o *sendOptions) expandPrompt(a *app, text string) string {
	if !strings.HasPrefix(text, "/") {
		return text
	}
	prompts, problems := a.Project.Prompts()
	for _, problem := range problems {
		o.note("agent: %v", problem)
	}
	command := strings.Fields(text)[0]
	for _, prompt := range prompts {
		if command == "/"+prompt.Name {
			return prompt.Expand(strings.TrimSpace(text[len(command):]))
		}
	}
	return text
}
