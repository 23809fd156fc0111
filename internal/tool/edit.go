package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"agent/internal/policy"
)

const editSchema = `{"type":"object","properties":{
"path":{"type":"string","minLength":1,"description":"Relative to the workspace, unless outside it"},
"old_string":{"type":"string"},
"new_string":{"type":"string"},
"replace_all":{"type":"boolean"},
"edits":{"type":"array","items":{"type":"object","properties":{
"old_string":{"type":"string"},
"new_string":{"type":"string"},
"replace_all":{"type":"boolean"}
},"required":["old_string","new_string"],"additionalProperties":false}}
},"required":["path"],"additionalProperties":false}`

// maxReportBytes bounds the report on a list of edits.
const maxReportBytes = 4 << 10

var errDenied = errors.New("a rule denies this call")

func editTool(env Env) Tool {
	return define(Tool{Name: "edit", Effects: Reads | Writes}, editSchema, env.edit)
}

func (env Env) edit(ctx context.Context, _ Call, args editArgs) (*Action, error) {
	edits, err := args.list()
	if err != nil {
		return nil, err
	}
	p, err := env.findExisting(args.Path)
	if err != nil {
		return nil, err
	}
	// Whether old_string matches reveals what a file holds, so editing a file that the policy withholds also needs
	// the permission to read it.
	title, needs := "Edit "+p.String(), []policy.Access{p.access("edit")}
	withheld := env.Policy.Withholds(p.access("read"))
	if withheld {
		needs = append(needs, p.access("read"))
	}
	if env.Policy.Judge(needs...).Effect == policy.Deny {
		return failingAction(title, errDenied, needs...), nil
	}
	before, err := p.load()
	if err != nil {
		return nil, err
	}
	if before.info == nil {
		hint := cmp.Or(env.didYouMean(ctx, p.named), "; find it with glob, or create it with write")
		return nil, fmt.Errorf("%s does not exist%s", p.shown, hint)
	}

	readable := env.Policy.Judge(p.access("read")).Effect == policy.Allow
	after, done, err := applyEdits(ctx, before.data, edits, readable)
	if err != nil {
		err = fmt.Errorf("%s was not changed: %w", p.shown, err)
		if readable {
			return nil, err
		}
		action := failingAction(title, err, needs...)
		action.Preview.Text = "This edit does not apply. Allowing it changes nothing, and tells the model why."
		return action, nil
	}
	action, err := env.changeAction(p, "Edit", before, after, "Edited "+p.shown+": "+done)
	if err != nil {
		return nil, err
	}
	action.Needs = needs
	return action, nil
}

// applyEdits applies each edit to the result of the previous one. It returns the file's new bytes and a report for
// the model. Its error quotes the file only if quote is set.
func applyEdits(ctx context.Context, before []byte, edits []textEdit, quote bool) (after []byte, done string, err error) {
	if len(edits) == 1 {
		return applyEdit(before, edits[0], quote)
	}
	after = before
	reports := []string{fmt.Sprintf("made all %d edits.", len(edits))}
	for i, edit := range edits {
		after, done, err = applyEdit(after, edit, quote)
		switch {
		case ctx.Err() != nil:
			return nil, "", ctx.Err()
		case err != nil:
			return nil, "", editFailure(i, len(edits), err)
		case len(after) > maxFileBytes:
			// These bytes may be incomplete, so no later edit may bring them back
			// under the limit. The caller refuses them for their size.
			return after, "", nil
		}
		reports = append(reports, fmt.Sprintf("%d: %s", i+1, done))
	}
	if bytes.Equal(before, after) {
		return nil, "", errors.New("the edits undo each other; there is nothing to change")
	}
	return after, Clip(strings.Join(reports, "\n"), maxReportBytes), nil
}

func applyEdit(before []byte, edit textEdit, quote bool) (after []byte, done string, err error) {
	doc := openDocument(before)
	if err := doc.checkAddition(edit); err != nil {
		return nil, "", err
	}
	return replaceText(doc, edit, quote)
}

// replaceText returns the document's bytes after the edit, and a report for the model. Its error quotes the
// document only if quote is set.
func replaceText(doc document, edit textEdit, quote bool) (after []byte, done string, err error) {
	if doc.binary() {
		return nil, "", errors.New("it is a binary file; change it with shell")
	}
	text := doc.text()
	found, how, err := findEdit(doc, text, edit)
	switch {
	case err != nil:
		return nil, "", err
	case len(found) == 0:
		return nil, "", notFound(doc, text, edit.Old, quote)
	case len(found) > maxEditMatches:
		return nil, "", fmt.Errorf("old_string is in over %d places; give more of the text, or use shell", maxEditMatches)
	case len(found) > 1 && !edit.All && quote && isShortLine(lineAround(text, found[0].start, found[len(found)-1].end)):
		return nil, "", fmt.Errorf("old_string is in %s, all in one line; give all of that line as old_string, unless you mean to set replace_all. The line is: %s",
			describeMatches(text, found), toUTF8([]byte(lineAround(text, found[0].start, found[0].end))))
	case len(found) > 1 && !edit.All:
		return nil, "", fmt.Errorf("old_string is in %s; add the lines around the one you mean, or set replace_all", describeMatches(text, found))
	}
	if err := doc.checkCharacters(text, found); err != nil {
		return nil, "", err
	}
	after, err = doc.replace(text, found)
	done = "replaced " + describeMatches(text, found) + how + "."
	if quote && len(found) == 1 {
		done += changedLine(text, found[0])
	}
	return after, done, err
}

// findEdit returns the exact matches of the edit or, if there are none, its single near match. how ends a sentence
// that tells the model in what way the match was not exact.
func findEdit(doc document, text string, edit textEdit) (found []replacement, how string, err error) {
	found = exactMatches(text, edit.Old, edit.New)
	switch overlaps := overlapsAnother(text, edit.Old, found); {
	case overlaps && edit.All:
		return found, ", from left to right, since the matches overlap", nil
	case overlaps && len(found) == 1:
		return nil, "", fmt.Errorf("old_string is ambiguous: it is in 2 places or more, which overlap, from line %d on; add the text around the one you mean", lineNumber(text, found[0].start))
	case len(found) > 0:
		return found, "", nil
	}
	if cheapToCompare(text, edit.Old) {
		found = looseMatches(text, edit.Old, edit.New)
	}
	switch len(found) {
	case 0:
		return lookalikeMatch(doc, text, edit)
	case 1:
		return found, ", keeping the file's indentation", nil
	}
	// Ignoring whitespace is safe only if exactly one place matches.
	return nil, "", fmt.Errorf("old_string matches only with other whitespace, and then in %s; copy it exactly", describeMatches(text, found))
}

// notFound returns the error for an old_string that is not in the file. It quotes the file only if quote is set.
func notFound(doc document, text, old string, quote bool) error {
	message := "old_string is not in the file"
	if !isASCII(old) && doc.encoding() != unicodeText {
		message += ", which is not UTF-8"
	} else if strings.Contains(norm.NFC.String(text), norm.NFC.String(old)) {
		message += " as written: one of the two has an accent as a combining character, so match the text beside that letter"
	}
	if quote && cheapToCompare(text, old) {
		return errors.New(message + nearestLines(text, old))
	}
	return errors.New(message + "; read it and copy the text exactly")
}

// changedLine quotes the resulting line if r replaces only a part of a line, so that the model sees its edit in
// context.
func changedLine(text string, r replacement) string {
	old := lineAround(text, r.start, r.end)
	if !isShortLine(old) || strings.TrimSpace(old) == strings.TrimSpace(text[r.start:r.end]) {
		return ""
	}
	start := strings.LastIndexByte(text[:r.start], '\n') + 1
	line := text[start:r.start] + r.text + old[r.end-start:]
	if !isShortLine(line) {
		return ""
	}
	return " The line is now: " + toUTF8([]byte(strings.TrimSpace(line)))
}

// lineAround widens text[start:end] to whole lines.
func lineAround(text string, start, end int) string {
	rest, _, _ := strings.Cut(text[end:], "\n")
	return text[strings.LastIndexByte(text[:start], '\n')+1 : end+len(rest)]
}

func isShortLine(text string) bool { return len(text) <= 200 && !strings.Contains(text, "\n") }

func lineNumber(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// describeMatches says where the replacements are, as in "2 places (lines 3, 9)".
func describeMatches(text string, found []replacement) string {
	const listed = 10
	var lines []string
	for _, r := range found[:min(len(found), listed)] {
		lines = append(lines, strconv.Itoa(lineNumber(text, r.start)))
	}
	if len(found) > listed {
		lines = append(lines, "…")
	}
	if len(found) == 1 {
		return "1 place (line " + lines[0] + ")"
	}
	return fmt.Sprintf("%d places (lines %s)", len(found), strings.Join(lines, ", "))
}

// editArgs holds either one edit, in its own fields, or a list of them.
type editArgs struct {
	Path string `json:"path"`
	editFields
	Edits []editFields `json:"edits"`
}

// editFields is one edit as the model wrote it. A field that it left out is nil.
type editFields struct {
	Old *string `json:"old_string"`
	New *string `json:"new_string"`
	All *bool   `json:"replace_all"`
}

// textEdit is one validated edit, whose texts have passed normalizeText.
type textEdit struct {
	Old, New string
	All      bool
}

// blank reports whether the edit has no text. Some models fill in every argument,
// and give empty strings for the form that they do not mean to use.
func (f editFields) blank() bool {
	return (f.Old == nil || *f.Old == "") && (f.New == nil || *f.New == "")
}

// list returns the call's edits, whichever form they were given in. A top-level replace_all is the default for the
// edits in the list.
func (args editArgs) list() ([]textEdit, error) {
	hasList := slices.ContainsFunc(args.Edits, func(f editFields) bool { return !f.blank() })
	switch {
	case hasList && !args.blank():
		return nil, errors.New("give old_string and new_string, or edits, but not both; put every change in edits")
	case !hasList && args.Old == nil:
		return nil, errors.New("give old_string and new_string, or edits: a list of such pairs")
	case !hasList:
		edit, err := args.check()
		return []textEdit{edit}, err
	}
	var edits []textEdit
	for i, fields := range args.Edits {
		fields.All = cmp.Or(fields.All, args.All)
		edit, err := fields.check()
		if err != nil {
			return nil, editFailure(i, len(args.Edits), err)
		}
		edits = append(edits, edit)
	}
	return edits, nil
}

func (f editFields) check() (textEdit, error) {
	switch {
	case f.Old == nil || normalizeText(*f.Old) == "":
		return textEdit{}, errors.New("old_string is empty; read the file, and copy from it the text to replace. To create a new file, use write")
	case f.New == nil:
		return textEdit{}, errors.New(`new_string is missing; to delete old_string, give ""`)
	case normalizeText(*f.Old) == normalizeText(*f.New):
		return textEdit{}, errors.New("old_string and new_string are the same, line endings aside; there is nothing to change")
	}
	return textEdit{Old: normalizeText(*f.Old), New: normalizeText(*f.New), All: f.All != nil && *f.All}, nil
}

// editFailure says which edit of a list failed. The index counts from zero.
func editFailure(index, count int, err error) error {
	return fmt.Errorf("edit %d of %d failed, so none was made: %w", index+1, count, err)
}
