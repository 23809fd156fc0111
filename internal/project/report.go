package project

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"agent/internal/setup"
	"agent/internal/transcript"
)

// maxProblems keeps a folder full of broken files from filling the screen.
const maxProblems = 20

// Found reports on every file that is read at the start or lies in a subfolder, and on what of it is used.
// taken lists the names of the profiles that no agent file may replace.
func (p *Project) Found(taken []string) []setup.File {
	var r report
	p.instructions(&r)
	p.commands(&r, p.skills(&r))
	p.agents(&r, taken)
	p.reportSubfolders(&r)
	return r.files
}

// report collects what becomes of each file. The zero report is empty.
type report struct {
	files []setup.File
	// index maps a path to its place in files.
	index map[string]int
	// problems are the mistakes, which the user is told of during a run.
	problems []error
}

func (r *report) file(s source) *setup.File {
	if r.index == nil {
		r.index = map[string]int{}
	}
	if _, known := r.index[s.path]; !known {
		r.index[s.path] = len(r.files)
		r.files = append(r.files, setup.File{Path: s.path})
	}
	return &r.files[r.index[s.path]]
}

func (r *report) use(s source, format string, args ...any) { r.file(s).Use(format, args...) }

// useCommand records that s gives the command /name, or else where a built-in command hides it.
func (r *report) useCommand(s source, name string) {
	switch what := "the command /" + name; {
	case setup.TakenInTerminal(name):
		r.skip(s, what, "the terminal has a command of that name: rename yours to use it there")
	case setup.TakenOnPage(name):
		r.use(s, "%s, except on the page, which has its own", what)
	default:
		r.use(s, "%s", what)
	}
}

// skip records a part that is unused and is no mistake. An empty what stands for the whole file.
func (r *report) skip(s source, what, why string) {
	r.file(s).Skip(transcript.Line(what), transcript.Line(why))
}

// fail records that s is left out because of err. It does nothing if err is nil or the file does not exist.
func (r *report) fail(s source, err error) { r.failPart(s, "", err) }

// failPart is fail for a part of a file.
func (r *report) failPart(s source, what string, err error) {
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	subject := s.shown
	if what != "" {
		subject = what + " in " + s.shown
	}
	r.file(s).Warn(transcript.Line(what), err.Error())
	r.problems = append(r.problems, fmt.Errorf("%s is left out: %w", transcript.Line(subject), err))
}

// errors returns the first problems, and counts the rest as more of kind.
func (r *report) errors(kind string) []error {
	if more := len(r.problems) - maxProblems; more > 1 {
		return append(slices.Clone(r.problems[:maxProblems]), fmt.Errorf("%d more %s are left out", more, kind))
	}
	return r.problems
}

// skipOtherKeys records each key of a file's front matter that is not among those given, and so has no effect.
func (r *report) skipOtherKeys(file source, parsed markdown, used ...string) {
	for _, key := range parsed.keys {
		if slices.ContainsFunc(used, func(name string) bool { return plainKey(name) == plainKey(key) }) {
			continue
		}
		why := "it has no meaning here"
		switch plainKey(key) {
		case "allowedtools":
			why = "a Markdown file grants nothing, even to its own !`command`: put allow rules in the config or in .claude/settings.json"
		case "permissionmode":
			why = "a Markdown file grants nothing: put allow rules in the config"
		case "hooks", "mcpservers":
			why = "a Markdown file starts nothing: put them in the config"
		case "model", "effort", "context", "agent":
			why = "the text joins the session's own conversation, under its model"
		}
		r.skip(file, "the key "+key, why)
	}
}
