package sandbox

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Report says what the sandbox did about one command.
type Report struct {
	// Leftovers says that Finish found processes to kill.
	Leftovers bool
	// PutBack has a note for each protected path that was changed. Show these even if the command succeeded.
	PutBack []string
	// Refused has a sentence for each host and socket that the command was not allowed to reach.
	Refused []string

	mechanism Mechanism
	layout    layout
	dir, temp string
	readOnly  bool
}

// The words, in lower case, with which programs report the errors that the sandbox causes.
var (
	readOnlyErrors = []string{"read-only file system", "erofs"}
	deniedErrors   = []string{"permission denied", "operation not permitted", "eacces", "eperm", "resource busy", "ebusy"}
	networkErrors  = []string{
		"could not resolve host", "failure in name resolution", "eai_again", "network is unreachable", "socket: permission denied",
	}
)

// fileErrorPattern matches a line, in lower case, that ends as the errors about a file do in C, Go, Node.js and Python.
var fileErrorPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[:\]] (read-only file system|permission denied|operation not permitted|device or resource busy)([:,].* '.*')?\s*$`)
})

// maxExplainedLines bounds the lines of errors that are searched for paths.
const maxExplainedLines = 50

// Explain returns sentences that say how the sandbox probably made a command fail, given the command's output. It
// returns "" if nothing points to the sandbox.
func (r Report) Explain(output string) string { return r.explain(output, true) }

// ExplainSuccess is Explain for a command that exited with 0, as `make | tail` does when make has failed. Its output may
// well be a log or source code, so only errors about paths that the sandbox does restrict count.
func (r Report) ExplainSuccess(output string) string { return r.explain(output, false) }

func (r Report) explain(output string, failed bool) string {
	sentences := slices.Clone(r.Refused)
	add := func(sentence string) {
		if sentence != "" && !slices.Contains(sentences, sentence) && len(sentences) < len(r.Refused)+3 {
			sentences = append(sentences, sentence)
		}
	}
	explained := 0
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		isReadOnlyError := containsAny(lower, readOnlyErrors...)
		isFileError := isReadOnlyError || containsAny(lower, deniedErrors...)
		if !failed && (!isFileError || !fileErrorPattern().MatchString(lower)) {
			continue
		}
		if cause := r.knownCause(lower); cause != "" {
			add(cause)
		} else if isFileError && explained < maxExplainedLines {
			explained++
			add(r.explainLine(line, isReadOnlyError, failed))
		}
	}
	return strings.Join(sentences, " ")
}

// knownCause explains a line of output, in lower case, whose error is not about a path.
func (r Report) knownCause(line string) string {
	switch {
	case containsAny(line, networkErrors...) && len(r.Refused) > 0:
		return r.Refused[0]
	case containsAny(line, networkErrors...):
		return "The sandbox reaches other hosts only through its HTTP proxy, which this program did not use."
	case containsAny(line, "sudo:") && containsAny(line, "no new privileges", "must be owned by uid 0", "not permitted"):
		return "A command in the sandbox cannot gain privileges."
	case containsAny(line, "kill") && containsAny(line, "operation not permitted"):
		return "A command in the sandbox may be unable to signal processes that it did not start."
	case r.mechanism != Bubblewrap && containsAny(line, "out of pty devices", "failed to create pseudo-terminal", "/dev/ptmx", "openpty"):
		return "A command in this sandbox cannot open a pseudo-terminal."
	case containsAny(line, "cross-device link", "exdev"):
		return "The sandbox refuses some links and renames between folders. Copy the file instead."
	case containsAny(line, "gpg failed to sign", "couldn't load public key"):
		return "The sandbox hides the user's signing keys, so git cannot sign there."
	}
	return ""
}

// explainLine explains an error about a file, from the paths that the line mentions.
func (r Report) explainLine(line string, isReadOnlyError, failed bool) string {
	words := strings.FieldsFunc(line, func(c rune) bool { return strings.ContainsRune(" \t\r\n:,()[]'\"`‘’“”", c) })
	// Bubblewrap reports a write outside the writable folders as a read-only file system, and the others as a denial.
	mayBeWrite := isReadOnlyError || r.mechanism != Bubblewrap
	// allowed says that the line names a path whose error the sandbox did not cause.
	var outside, frozen, allowed bool
	for i, word := range words {
		path := r.locate(word)
		access, entry := r.layout.accessOf(path)
		// A line often starts with the path of the program that reports the error.
		isPath := strings.Contains(word, "/") && (i > 0 || !exists(path))
		switch {
		case access == hidden:
			return fmt.Sprintf("The sandbox hides %s.", entry)
		case access == protected && r.mechanism != Landlock:
			return fmt.Sprintf("The sandbox protects %s from changes.", entry)
		case access == writable && r.mechanism != Landlock && containsAny(line, "busy", "EBUSY") && slices.Contains(r.layout.pinned(), path):
			return fmt.Sprintf("The sandbox does not let %s be renamed or removed, because it holds a hidden or protected path.", path)
		case access == writable && r.mechanism == Landlock && !exists(path) && r.layout.hidesBelow(filepath.Dir(path)):
			frozen = true
		case access == writable:
			allowed = allowed || isPath || exists(path)
		case isPath && !isReadOnlyError && isDeniedAnyway(path):
			allowed = true
		default:
			outside = outside || isPath && (failed || exists(filepath.Dir(path)))
		}
	}
	switch {
	case !mayBeWrite, !failed && !outside:
		return ""
	case r.readOnly && (outside || isReadOnlyError || !allowed):
		return fmt.Sprintf("This sandbox is read-only: a command can write only to $TMPDIR (%s).", r.temp)
	case frozen && !outside:
		return "The sandbox lets no command add or remove entries directly in a folder that holds credentials or the agent's own files. Work in a subfolder."
	case allowed && !outside && !isReadOnlyError:
		return ""
	}
	return fmt.Sprintf("The sandbox lets a command write only to the workspace, added folders, toolchains' caches and $TMPDIR (%s).", r.temp)
}

// isDeniedAnyway reports whether the user could not write to a path outside the sandbox either.
func isDeniedAnyway(path string) bool {
	for !exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return !mayWrite(path)
}

// locate returns the path that a word of the output probably stands for. The command may have changed its folder, so a
// file's name that is not found is looked for among the hidden paths. Git names its own files from the repository's top.
func (r Report) locate(word string) string {
	if filepath.IsAbs(word) {
		return resolve(word)
	}
	path := resolve(r.dir + string(filepath.Separator) + word)
	if exists(path) || !strings.Contains(word, ".") {
		return path
	}
	if entry := enclosingEntry(r.dir); entry != "" && strings.HasPrefix(word, ".git/") {
		return resolve(filepath.Join(filepath.Dir(entry), word))
	}
	for _, entry := range r.layout.paths() {
		if r.layout[entry] == hidden && strings.HasSuffix(entry, "/"+filepath.Clean(word)) && isWithin(r.dir, entry) && exists(entry) {
			return entry
		}
	}
	return path
}
