package tool

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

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
