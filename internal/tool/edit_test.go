package tool

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestEdit(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new, want string }{
		"plain":                 {"a\nb\n", "b", "c", "a\nc\n"},
		"delete":                {"a\nb\nc", "b\n", "", "a\nc"},
		"append":                {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"mixed line ends":       {"\uFEFFa\nb\r\nc\n", "b\nc", "x\ny", "\uFEFFa\nx\r\ny\n"},
		"context keeps its end": {"a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\n"},
		"CRLF given":            {"a\r\nb\r\n", "a\r\nb", "a\r\nx\r\nb", "a\r\nx\r\nb\r\n"},
		"Latin-1":               {"caf\xE9 \x81\nb\n", "b", "ü", "caf\xE9 \x81\n\xFC\n"},
		"Latin-1 as read":       {"caf\xE9\n", "café", "cafés", "caf\xE9s\n"},
		"a stray byte":          {"é\xFF b", "b", "→", "é\xFF →"},
		"shared bytes":          {"aéb", "é", "è", "aèb"},
		"UTF-16":                {"\xFF\xFEa\x00\r\x00\n\x00b\x00", "a\nb", "é\nc", "\xFF\xFE\xE9\x00\r\x00\n\x00c\x00"},
		"spaces for tabs": {
			"f {\n\tif a {\n\t\tb\n\t}\n}\n", "    if a {\n        b\n    }\n", "    if a {\n        for {\n            b\n        }\n    }\n",
			"f {\n\tif a {\n\t\tfor {\n\t\t\tb\n\t\t}\n\t}\n}\n",
		},
		"one line":             {"\t\ta\r\n", "    a", "    if {\n      a\n    }\n  }", "\t\tif {\r\n\t\t\ta\r\n\t\t}\r\n\t}\r\n"},
		"tabs for spaces":      {"  a\n    b\n", "\ta\n\t\tb", "\ta\n\t\t\tc", "  a\n      c\n"},
		"first indent omitted": {"\t\ta\n\t\t\tb\n", "a\n            b", "a\n            b\n        c", "\t\ta\n\t\t\tb\n\t\tc\n"},
		"all indents omitted":  {"\ta\n\tb\n", "a\nb", "a\n    c\nb", "\ta\n\t\tc\n\tb\n"},
		"within lines":         {"x := f(\n\ta, b)\n", "f(\n    a,", "g(\n    c,", "x := g(\n\tc, b)\n"},
		"trailing blanks":      {"a  \nb\n", "a\nb", "c", "c\n"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, map[string]string{"f": c.file})
			b.text("edit", object{"path": "f", "old_string": c.old, "new_string": c.new})
			b.holds("f", c.want)
		})
	}
}

func TestEditShowsItsDiffAndReplacesAll(t *testing.T) {
	b := newBench(t, map[string]string{"f": "a\r\nb\na\n"})
	args := object{"path": "f", "old_string": "a", "new_string": "x\ny", "replace_all": true}
	action := b.prepared("edit", args)
	b.says(action.Preview.Diff, " b\n-a\n+x\n+y\n")
	b.gives("edit", args, "Edited f: replaced 2 places (lines 1, 3).")
	b.holds("f", "x\r\ny\r\nb\nx\ny\n")
	b.holds("f", string(action.Edit.After))
}

func TestEditRefuses(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"a\nb\na\n", "a", "x", "2 places (lines 1, 3)"},
		{"\ta\n\t\ta\n", "  a", "x", "other whitespace"},
		{"one\ntwo\nthree\nfour\n\treturn sum(a, b)\n", "return sum(a, c)", "x", "nearest lines are:\n3\tthree\n4\tfour\n5\t\treturn sum(a, b)"},
		{"if a:\n\tb\nc\n", "    b\n    c", "x", "not in the file"},
		{"foobar\n", "foo ", "x", "not in the file"},
		{"a", "z", "x", "nor is anything like it"},
		{"a", "", "x", "empty"},
		{"a", "a", "a", "the same"},
		{"a\x00", "a", "x", "binary"},
		{"a\xE9", "a", "→", "Latin-1 has no '→'"},
	} {
		b := newBench(t, map[string]string{"f": c.file})
		b.fails("edit", object{"path": "f", "old_string": c.old, "new_string": c.new}, c.want)
		b.holds("f", c.file)
	}
	newBench(t, nil).fails("edit", object{"path": "f", "old_string": "a", "new_string": "b"}, "does not exist")
}

func TestEditKeepsEveryOtherByte(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	text := func(pieces ...string) (s string) {
		for range random.IntN(8) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	around := func() string { return text("x", "\n", "\r\n", "\r", "\t", "é", "\xE9", "\x81", "😀", "\uFFFD") }
	for range 5000 {
		before, after := []string{"", utf8BOM}[random.IntN(2)]+around(), around()
		old, replacing := "<"+text("a", "\n", "\r\n", "é", "è")+">", "<"+text("a", "b", "\n", "é", "©")+">"
		got, _, err := replaceText(openDocument([]byte(before+old+after)), textEdit{Old: normalizeText(old), New: replacing}, true)
		middle, keptBefore := strings.CutPrefix(string(got), before)
		middle, keptAfter := strings.CutSuffix(middle, after)
		if err != nil || !keptBefore || !keptAfter || normalizeText(toUTF8([]byte(middle))) != replacing {
			t.Fatalf("%q to %q between %q and %q gives %q, %v", old, replacing, before, after, got, err)
		}
	}
}

func TestALooseEditChangesOnlyBlanksBesides(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	text := func(n int) (s string) {
		for range 1 + random.IntN(n) {
			s += []string{"a", "é", "\n", "\n", " ", "    ", "\t"}[random.IntN(7)]
		}
		return s
	}
	bare := func(s string) string { return strings.NewReplacer(" ", "", "\t", "").Replace(s) }
	for range 20000 {
		file, old, replacing := text(12), text(5), text(8)
		for _, r := range looseMatches(file, old, replacing) {
			if bare(file[r.start:r.end]) != bare(old) || bare(r.text) != bare(replacing) {
				t.Fatalf("%q to %q in %q gives %+v", old, replacing, file, r)
			}
		}
	}
}

func pair(old, replacing string) object { return object{"old_string": old, "new_string": replacing} }

func TestEditsApplyInOrderAsOneChange(t *testing.T) {
	b := newBench(t, map[string]string{"f": "\uFEFFa\r\nb\r\nb\r\n"})
	args := object{"path": "f", "old_string": "", "new_string": "", "edits": []object{
		pair("a", "x\ny"), pair("y", "z"), {"old_string": "b", "new_string": "c", "replace_all": true},
	}}
	b.says(b.prepared("edit", args).Preview.Diff, "+z\r\n+c\r\n+c\r\n")
	b.gives("edit", args, "Edited f: made all 3 edits.\n1: replaced 1 place (line 1).\n2: replaced 1 place (line 2).\n3: replaced 2 places (lines 3, 4).")
	b.holds("f", "\uFEFFx\r\nz\r\nc\r\nc\r\n")

	b.text("edit", object{"path": "f", "old_string": "x\n", "new_string": "", "edits": []object{}})
	b.text("edit", object{"path": "f", "old_string": "z", "new_string": "a", "edits": []object{pair("", "")}})
	b.text("edit", object{"path": "f", "replace_all": true, "edits": []object{pair("c", "b")}})
	b.holds("f", "\uFEFFa\r\nb\r\nb\r\n")
}

func TestEditsApplyAllOrNone(t *testing.T) {
	const content = "a\nb\nb\n"
	b := newBench(t, map[string]string{"f": content})
	for want, args := range map[string]object{
		"edit 2 of 2 failed, so none was made: old_string is not in": {"edits": []object{pair("a", "x"), pair("a", "y")}},
		"edit 2 of 2 failed, so none was made: old_string is in 2":   {"edits": []object{pair("a", "x"), pair("b", "y")}},
		"edit 1 of 2 failed, so none was made: old_string is empty":  {"edits": []object{pair("", "x"), pair("a", "y")}},
		"undo each other":       {"edits": []object{pair("a", "x"), pair("x", "a")}},
		"over 8.0 MiB":          {"edits": []object{pair("a", "x"+strings.Repeat("y", maxFileBytes)), pair("x"+strings.Repeat("y", 99), "")}},
		"not both":              {"old_string": "a", "new_string": "x", "edits": []object{pair("a", "y")}},
		"new_string is missing": {"old_string": "a"},
		`["new_string"]`:        {"edits": []object{{"old_string": "a"}}},
		"or edits":              {"edits": []object{}},
	} {
		args["path"] = "f"
		b.fails("edit", args, want)
		b.holds("f", content)
	}
}
