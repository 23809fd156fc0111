package tool

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"agent/internal/policy"
)

const editSchema = `{"type":"object","properties":{
"path":{"type":"string","minLength":1,"description":"Relative to the workspace; no leading slash"},
"old_string":{"type":"string"},
"new_string":{"type":"string"},
"replace_all":{"type":"boolean"}
},"required":["path","old_string","new_string"],"additionalProperties":false}`

var errDenied = errors.New("a rule denies this call")

type editArgs struct {
	Path string `json:"path"`
	Old  string `json:"old_string"`
	New  string `json:"new_string"`
	All  bool   `json:"replace_all"`
}

func (env Env) edit(_ context.Context, _ Call, args editArgs) (*Action, error) {
	args.Old, args.New = asSeen(args.Old), asSeen(args.New)
	switch args.Old {
	case "":
		return nil, errors.New("old_string is empty; give the text to replace, or use write to create a file")
	case args.New:
		return nil, errors.New("old_string and new_string are the same, line endings aside; there is nothing to change")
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
		return nil, fmt.Errorf("%s does not exist; find it with glob, or create it with write", p.shown)
	}

	readable := env.Policy.Judge(p.access("read")).Effect == policy.Allow
	after, done, err := replaceText(openDocument(before.data), args, readable)
	if err != nil {
		if err = fmt.Errorf("%s: %w", p.shown, err); readable {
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

// replaceText returns the document's bytes after the edit, and an account of it.
// Its error quotes the document only if quote is set.
func replaceText(doc document, args editArgs, quote bool) (after []byte, done string, err error) {
	if doc.binary() {
		return nil, "", errors.New("it is a binary file; change it with shell")
	}
	text := doc.text()
	found, how := exactMatches(text, args.Old, args.New), ""
	compare := affordable(text, args.Old)
	if len(found) == 0 && compare {
		// A guess about whitespace is safe in one place only.
		if found, how = looseMatches(text, args.Old, args.New), ", keeping the file's indentation"; len(found) > 1 {
			return nil, "", fmt.Errorf("old_string matches only with other whitespace, and then in %s; copy it exactly", places(text, found))
		}
	}
	switch {
	case len(found) == 0 && quote && compare:
		return nil, "", errors.New("old_string is not in the file" + nearestLines(text, args.Old))
	case len(found) == 0:
		return nil, "", errors.New("old_string is not in the file; read it and copy the text exactly")
	case len(found) > maxPlaces:
		return nil, "", fmt.Errorf("old_string is in over %d places; give more of the text, or use shell", maxPlaces)
	case len(found) > 1 && !args.All:
		return nil, "", fmt.Errorf("old_string is in %s; add the lines around the one you mean, or set replace_all", places(text, found))
	}
	after, err = doc.replace(text, found)
	return after, "replaced " + places(text, found) + how + ".", err
}

// places says where the replacements are, as in "2 places (lines 3, 9)".
func places(text string, found []replacement) string {
	const listed = 10
	var lines []string
	for _, r := range found[:min(len(found), listed)] {
		lines = append(lines, strconv.Itoa(1+strings.Count(text[:r.start], "\n")))
	}
	if len(found) > listed {
		lines = append(lines, "…")
	}
	if len(found) == 1 {
		return "1 place (line " + lines[0] + ")"
	}
	return fmt.Sprintf("%d places (lines %s)", len(found), strings.Join(lines, ", "))
}
