package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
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

// maxAccountBytes bounds what a result says about a list of edits.
const maxAccountBytes = 4 << 10

var errDenied = errors.New("a rule denies this call")

func editTool(env Env) Tool {
	return define(Tool{Name: "edit", Effects: Reads | Writes}, editSchema, env.edit)
}

func (env Env) edit(ctx context.Context, _ Call, args editArgs) (*Action, error) {
	edits, err := args.list()
	if err != nil {
		return nil, err
	}
	p, err := env.find(args.Path)
	if err != nil {
		return nil, err
	}
	// Whether old_string matches tells what a file holds, so to edit a file that
	// is withheld is also to read it.
	title, needs := "Edit "+p.String(), []policy.Access{p.access("edit")}
	withheld := env.Policy.Withholds(p.access("read"))
	if withheld {
		needs = append(needs, p.access("read"))
	}
	if env.Policy.Judge(needs...).Effect == policy.Deny {
		return failing(title, errDenied, needs...), nil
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
		if err = fmt.Errorf("%s was not changed: %w", p.shown, err); readable {
			return nil, err
		}
		action := failing(title, err, needs...)
		action.Preview.Text = "This edit does not apply. Allowing it changes nothing, and tells the model why."
		return action, nil
	}
	action, err := env.change(p, "Edit", before, after, "Edited "+p.shown+": "+done)
	if err != nil {
		return nil, err
	}
	action.Needs = needs
	return action, nil
}

// applyEdits makes each edit in the result of the one before, and returns the
// file's new bytes with an account of the edits. Its error quotes the file only
// if quote is set.
func applyEdits(ctx context.Context, before []byte, edits []textEdit, quote bool) (after []byte, done string, err error) {
	if len(edits) == 1 {
		return applyEdit(before, edits[0], quote)
	}
	after = before
	accounts := []string{fmt.Sprintf("made all %d edits.", len(edits))}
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
		accounts = append(accounts, fmt.Sprintf("%d: %s", i+1, done))
	}
	if bytes.Equal(before, after) {
		return nil, "", errors.New("the edits undo each other; there is nothing to change")
	}
	return after, Clip(strings.Join(accounts, "\n"), maxAccountBytes), nil
}

func applyEdit(before []byte, edit textEdit, quote bool) (after []byte, done string, err error) {
	doc := openDocument(before)
	if err := doc.checkAddition(edit); err != nil {
		return nil, "", err
	}
	return replaceText(doc, edit, quote)
}

// replaceText returns the document's bytes after the edit, and an account of it.
// Its error quotes the document only if quote is set.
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
	case len(found) > maxPlaces:
		return nil, "", fmt.Errorf("old_string is in over %d places; give more of the text, or use shell", maxPlaces)
	case len(found) > 1 && !edit.All && quote && isShortLine(lineAround(text, found[0].start, found[len(found)-1].end)):
		return nil, "", fmt.Errorf("old_string is in %s, all in one line; give all of that line as old_string, unless you mean to set replace_all. The line is: %s",
			places(text, found), legible([]byte(lineAround(text, found[0].start, found[0].end))))
	case len(found) > 1 && !edit.All:
		return nil, "", fmt.Errorf("old_string is in %s; add the lines around the one you mean, or set replace_all", places(text, found))
	}
	if err := doc.checkCharacters(text, found); err != nil {
		return nil, "", err
	}
	after, err = doc.replace(text, found)
	done = "replaced " + places(text, found) + how + "."
	if quote && len(found) == 1 {
		done += changedLine(text, found[0])
	}
	return after, done, err
}

// findEdit returns the exact matches of the edit or else its one near match. how
// tells the model, as the end of a sentence, of any liberty that was taken.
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
	if affordable(text, edit.Old) {
		found = looseMatches(text, edit.Old, edit.New)
	}
	switch len(found) {
	case 0:
		return lookalikeMatch(doc, text, edit)
	case 1:
		return found, ", keeping the file's indentation", nil
	}
	// A guess about whitespace is safe in one place only.
	return nil, "", fmt.Errorf("old_string matches only with other whitespace, and then in %s; copy it exactly", places(text, found))
}

// notFound is the error for an old text that is nowhere. It quotes the file only if quote is set.
func notFound(doc document, text, old string, quote bool) error {
	message := "old_string is not in the file"
	if !isASCII(old) && doc.encoding() != unicodeText {
		message += ", which is not UTF-8"
	} else if strings.Contains(norm.NFC.String(text), norm.NFC.String(old)) {
		message += " as written: one of the two has an accent as a combining character, so match the text beside that letter"
	}
	if quote && affordable(text, old) {
		return errors.New(message + nearestLines(text, old))
	}
	return errors.New(message + "; read it and copy the text exactly")
}

// changedLine quotes the new line if r replaces only a part of one, so that the model
// sees what the rest of the line has made of its edit.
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
	return " The line is now: " + legible([]byte(strings.TrimSpace(line)))
}

// lineAround widens text[start:end] to whole lines.
func lineAround(text string, start, end int) string {
	rest, _, _ := strings.Cut(text[end:], "\n")
	return text[strings.LastIndexByte(text[:start], '\n')+1 : end+len(rest)]
}

func isShortLine(text string) bool { return len(text) <= 200 && !strings.Contains(text, "\n") }

func lineNumber(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// places says where the replacements are, as in "2 places (lines 3, 9)".
func places(text string, found []replacement) string {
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
