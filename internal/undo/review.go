package undo

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"agent/internal/checkpoint"
	"agent/internal/linediff"
	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
	"agent/store"
)

const (
	// maxListed is how many files a review lists.
	maxListed = 5000
	// maxPromptRunes is how much of a prompt names its turn.
	maxPromptRunes = 80
	// longLineBytes is the length from which a line is taken for minified.
	longLineBytes = 1000
)

// Review lists what a turn changed or, if turn is "", what the session did.
func (t Tracker) Review(turn string) (review session.Review, _ error) {
	line, files, err := t.changesOfTurn(turn)
	if err != nil {
		return review, err
	}
	prompts, err := t.ChangedTurns()
	if err != nil {
		return review, err
	}
	for _, e := range prompts {
		user := e.Body.(transcript.User)
		prompt := []rune(transcript.Line(fmt.Sprintf("%.*s", maxPromptRunes+1, user.Text)))
		if len(prompt) > maxPromptRunes {
			prompt = append(prompt[:maxPromptRunes], '…')
		}
		review.Turns = append(review.Turns, session.ChangedTurn{ID: user.ID, Prompt: string(prompt), Time: e.Time})
	}
	review.Caveats, review.Unlisted = t.caveats(line), max(len(files)-maxListed, 0)
	var input int64
	for _, file := range files[:len(files)-review.Unlisted] {
		if input+file.size > maxDiffInput {
			uncounted := session.ChangedFile{Path: file.path, Created: file.created, Deleted: file.deleted, Remarks: []string{"not counted"}}
			review.Files = append(review.Files, uncounted)
			continue
		}
		input += file.size
		review.Files = append(review.Files, t.compare(line, file).ChangedFile)
	}
	return review, nil
}

// FileChange returns one of the files that Review lists, before and after.
func (t Tracker) FileChange(turn, path string) (session.FileChange, error) {
	line, files, err := t.changesOfTurn(turn)
	if err != nil {
		return session.FileChange{}, err
	}
	for _, file := range files {
		if string([]rune(file.path)) == path { // JSON has replaced each byte of a name that is not UTF-8.
			return t.compare(line, file), nil
		}
	}
	return session.FileChange{}, session.Errorf(session.NotFound, "%.200q is not among these changes", path)
}

func (t Tracker) changesOfTurn(turn string) (timeline, []fileChange, error) {
	var scope session.Scope
	if turn != "" {
		prompts, err := store.All[transcript.User](t.Journal)
		if err != nil {
			return timeline{}, nil, err
		}
		i := slices.IndexFunc(prompts, func(e transcript.Event) bool { return e.Body.(transcript.User).ID == turn })
		if i < 0 {
			return timeline{}, nil, session.Errorf(session.NotFound, "the session has no turn %.80q", turn)
		}
		scope = session.Scope{From: prompts[i].Seq, OneTurn: true}
	}
	line, err := t.readTimeline(scope)
	if err != nil {
		return line, nil, err
	}
	files, err := t.madeIn(line)
	return line, files, err
}

// isSecret reports whether a changed file's content must not be passed on. The checkpoints have no such file, but the
// tools' records may. The reason in a checkpoint does not settle it, since a secret file is often an ignored one too.
func (t Tracker) isSecret(line timeline, path string) bool {
	return !line.bySpans(path) && (line.uncovered[path] == checkpoint.Secret || t.States != nil && t.States.IsSecret(path))
}

// compare reads both versions of a file, and describes the change.
func (t Tracker) compare(line timeline, file fileChange) session.FileChange {
	change := session.FileChange{ChangedFile: session.ChangedFile{Path: file.path, Created: file.created, Deleted: file.deleted}}
	before, after, err := file.read()
	switch {
	case t.isSecret(line, file.path) || t.Journal.HoldsKey(before.Data) || t.Journal.HoldsKey(after.Data):
		change.Withheld = "it is secret"
	case err != nil:
		change.Withheld = err.Error()
	case file.problem != nil && !errors.Is(file.problem, errOverlap):
		change.Withheld = file.problem.Error()
	}
	if change.Withheld != "" {
		return change
	}

	old, fresh := tool.Decode(before.Data), tool.Decode(after.Data)
	change.Digest = store.Digest(before.Data)[:16] + store.Digest(after.Data)[:16]
	change.Remarks = remarksOn(before, after, old, fresh)
	if file.problem != nil {
		change.Remarks = append(change.Remarks, file.problem.Error())
	}
	if old.Binary || fresh.Binary {
		old.Text, fresh.Text = "", ""
	}
	// A key in another encoding shows only now.
	old.Text, fresh.Text = t.Journal.Conceal(old.Text), t.Journal.Conceal(fresh.Text)
	for _, edit := range linediff.Edits(linediff.Split(old.Text), linediff.Split(fresh.Text)) {
		change.Added += edit.NewEnd - edit.NewStart
		change.Removed += edit.End - edit.Start
	}
	change.Before, change.After = versionOf(file.path, before, old), versionOf(file.path, after, fresh)
	return change
}

func versionOf(name string, version checkpoint.Version, decoded tool.Decoded) *session.FileVersion {
	if version.Kind == checkpoint.Absent {
		return nil
	}
	v := &session.FileVersion{Size: len(version.Data), Text: decoded.Text}
	switch detected := http.DetectContentType(version.Data); {
	case decoded.Binary && strings.HasPrefix(detected, "image/"):
		v.Image, v.ImageType = version.Data, detected
	case version.Kind == checkpoint.File && strings.EqualFold(path.Ext(name), ".svg") && strings.Contains(decoded.Text, "<svg"):
		v.Image, v.ImageType = version.Data, "image/svg+xml"
	}
	return v
}

// remarksOn says what a diff of the lines does not show.
func remarksOn(before, after checkpoint.Version, old, fresh tool.Decoded) []string {
	remarks := []string{remarkOn(before, after)}
	bothExist := before.Kind != checkpoint.Absent && after.Kind != checkpoint.Absent
	// describe names a property of both versions, unless both have the usual value. A version that is absent or has no value does not count.
	describe := func(was, is, usual string) {
		switch {
		case was != is && was != "" && is != "" && bothExist:
			remarks = append(remarks, was+" to "+is)
		case after.Kind == checkpoint.Absent && was != usual:
			remarks = append(remarks, was)
		case is != usual:
			remarks = append(remarks, is)
		}
	}
	switch {
	case bothExist && bytes.Equal(before.Data, after.Data):
		remarks = append(remarks, "content unchanged")
	case len(before.Data)+len(after.Data) == 0:
		remarks = append(remarks, "empty")
	case old.Binary || fresh.Binary:
		remarks = append(remarks, "binary")
		sizeOf := func(v checkpoint.Version) string { return media.Size(int64(len(v.Data))) }
		describe(sizeOf(before), sizeOf(after), "0 B")
	default:
		describe(old.Encoding, fresh.Encoding, tool.PlainUTF8)
		describe(lineEndings(old.Text), lineEndings(fresh.Text), "LF")
		if hasLongLine(old.Text) || hasLongLine(fresh.Text) {
			remarks = append(remarks, "minified or very long lines, shown in part")
		}
	}
	return slices.DeleteFunc(remarks, func(remark string) bool { return remark == "" })
}

func lineEndings(text string) string {
	switch all, crlf := strings.Count(text, "\n"), strings.Count(text, "\r\n"); {
	case all == 0:
		return ""
	case crlf == 0:
		return "LF"
	case crlf == all:
		return "CRLF"
	}
	return "mixed line endings"
}

func hasLongLine(text string) bool {
	for line := range strings.Lines(text) {
		if len(line) > longLineBytes {
			return true
		}
	}
	return false
}
