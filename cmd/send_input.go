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
	"agent/internal/console"
	"agent/internal/media"
	"agent/internal/session"
)

// stdinTimeout is how long a pipe on stdin may stay silent when the prompt has no "-".
// Some callers leave a pipe open and never write to it.
const stdinTimeout = 3 * time.Second

// readPrompt joins the arguments and stdin.
func (inv *invocation) readPrompt(ctx context.Context, args []string, hasFiles bool) (string, error) {
	always := slices.Contains(args, "-")
	prompt := joinArguments(args)
	if console.IsTerminal(inv.In) && !always {
		return prompt, nil
	}
	stdin := bufio.NewReader(inv.In)
	if !always && (prompt != "" || hasFiles) {
		limited, cancel := context.WithTimeout(ctx, stdinTimeout)
		defer cancel()
		_, err := console.Await(limited, func() (string, error) {
			_, _ = stdin.Peek(1) // The read below gets any error again.
			return "", nil
		})
		if err != nil {
			if ctx.Err() == nil {
				inv.Note("agent: stdin stayed silent for %s and is left out; add `-` to wait for it", stdinTimeout)
			}
			return prompt, ctx.Err()
		}
	}

	piped, err := console.Await(ctx, func() (string, error) { return config.ReadText(stdin, session.MaxPrompt) })
	switch {
	case errors.Is(err, config.ErrTooLong):
		return "", usage("stdin is larger than the %s that a prompt may have: name the file in the prompt instead", media.Size(session.MaxPrompt))
	case strings.ContainsRune(piped, 0):
		return "", usage("stdin is not text (it has NUL bytes): give a file with --attach, and save text as UTF-8")
	case errors.Is(err, config.ErrNotUTF8): // A log or a diff with a few such bytes is still useful.
		inv.Note("agent: the model gets \uFFFD for some characters of stdin: %v", err)
	case err != nil:
		return "", fmt.Errorf("cannot read stdin: %w", err)
	}
	piped = strings.TrimRight(piped, "\n")
	if prompt == "" || piped == "" {
		return prompt + piped, nil
	}
	return prompt + "\n\n" + piped, nil
}

// joinArguments returns the text of the arguments, without the "-" that stands for stdin.
func joinArguments(args []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-" }), " ")
}

// attachesStdin reports whether stdin is one of the attachments, as with --attach /dev/stdin.
func (o *sendOptions) attachesStdin() bool {
	file, ok := o.In.(*os.File)
	if !ok {
		return false
	}
	stdin, err := file.Stat()
	return err == nil && slices.ContainsFunc(o.attach, func(path string) bool {
		attached, err := os.Stat(o.path(path))
		return err == nil && os.SameFile(stdin, attached)
	})
}

func (o *sendOptions) openAttachments(limits media.Limits) ([]media.File, error) {
	if len(o.attach) > limits.Files {
		return nil, usage("--attach takes at most %d files, and has %d", limits.Files, len(o.attach))
	}
	var files []media.File
	for _, path := range o.attach {
		file, err := limits.Open(o.path(path))
		if err != nil {
			return nil, usage("%w", err)
		}
		files = append(files, file)
	}
	return files, nil
}

// refuseFileAsText refuses an argument that names a file which could be attached. With `--attach *.png`,
// all names but the first would otherwise be sent as text. A caption may well name a document, such as
// a Makefile, so that is refused only beside an attached document, and otherwise gets a note.
func (o *sendOptions) refuseFileAsText(args []string, attached []media.File, limits media.Limits) error {
	hasDocument := slices.ContainsFunc(attached, func(file media.File) bool { return media.IsDocument(file.Type) })
	for _, arg := range args {
		if stat, err := os.Stat(o.path(arg)); err != nil || !stat.Mode().IsRegular() || slices.Contains(o.attach, arg) {
			continue
		}
		switch file, err := limits.Open(o.path(arg)); {
		case err != nil:
		case o.deliver && media.IsDocument(file.Type) && !hasDocument:
			o.Note("agent: %s is sent as text; to deliver the file of that name, put --attach before it", arg)
		default:
			return usage("%s is a file, and would be sent as text: put --attach before each file", arg)
		}
	}
	return nil
}

// noteUnusableCommands says which files are no slash commands, if text may be meant as one.
func (o *sendOptions) noteUnusableCommands(a *app, text string) {
	if !strings.HasPrefix(text, "/") {
		return
	}
	_, problems := a.Project.Commands()
	for _, problem := range problems {
		o.Note("agent: %v", problem)
	}
}
