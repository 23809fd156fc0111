package tool

import (
	"strings"
	"testing"
)

func TestAnEditNeverCorruptsAnUnknownEncoding(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new string }{
		"Shift-JIS":                   {"\x95\x5C\n", `\`, "/"},
		"Shift-JIS after katakana":    {"\xB1\x95\x5C\n", `\`, "/"},
		"Shift-JIS, copied from read": {"x \x95\x5C y\n", `x •\ y`, "x •/ y"},
		"Shift-JIS, by indentation":   {"\x83\x41\n\tb\n", "A\n    b", "B\n    b"},
		"Shift-JIS, by a quote":       {"\x93\xFA\n", `"`, "'"},
		"Big5":                        {"\xB3\x5C\xA5\x5C\n", `\`, "/"},
		"GBK":                         {"\x81\x40\n", "@", "#"},
		"GB18030":                     {"\x81\x30\x81\x31\n", "1", "2"},
		"UTF-8 into GBK":              {"\xC1\xAA\xCD\xA8 a\n", "a", "中"},
		"Latin-1 into Windows-1251":   {"\xEF\xF0\xE8 a\n", "a", "é"},
		"the real text of GBK":        {"\xD6\xD0\xCE\xC4\n", "中文", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, map[string]string{"f": c.file})
			b.fails("edit", object{"path": "f", "old_string": c.old, "new_string": c.new, "replace_all": true}, "not UTF-8")
			b.holds("f", c.file)
		})
	}
}

func TestEditsOfOtherEncodingsAndOfTypography(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new, want string }{
		"ASCII beside GBK":     {"\xD6\xD0a = 1\n", "ÖÐa = 1", "ÖÐb = 2", "\xD6\xD0b = 2\n"},
		"a letter of Latin-1":  {"M\xFCller\n", "Müller", "Möller", "M\xF6ller\n"},
		"UTF-16 BE":            {"\xFE\xFF\x00a\x00\r\x00\n", "a", "é\nb", "\xFE\xFF\x00\xE9\x00\r\x00\n\x00b\x00\r\x00\n"},
		"an apostrophe":        {"é it’s “so” here\n", `it's "so" here`, `then it's "not" there`, "é then it’s “not” there\n"},
		"dashes":               {"1–2 — x\n", "1-2 - x", "1-3 - y", "1–3 — y\n"},
		"a no-break space":     {"10\u00A0km\r\n", "10 km", "20 km", "20\u00A0km\r\n"},
		"curly for straight":   {`say "a"`, "“a”", "“b”", `say "b"`},
		"an exact match first": {`“a” "a"`, `"a"`, `"b"`, `“a” "b"`},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, map[string]string{"f": c.file})
			b.text("edit", object{"path": "f", "old_string": c.old, "new_string": c.new})
			b.holds("f", c.want)
		})
	}
}

func TestAmbiguousEditsAreRefused(t *testing.T) {
	const content = "x\nx\nx\n“a” „a“\n"
	b := newBench(t, map[string]string{"f": content, "g": "aaa"})
	b.fails("edit", object{"path": "f", "edits": []object{pair("„", "“"), pair("x\nx", "y")}}, "edit 2 of 2", "overlap")
	b.fails("edit", object{"path": "f", "old_string": `"a"`, "new_string": "b", "replace_all": true}, "other quotes", "2 places", "U+201C")
	b.holds("f", content)
	b.says(b.text("edit", object{"path": "g", "old_string": "aa", "new_string": "b", "replace_all": true}), "from left to right")
	b.holds("g", "ba")
}

func TestAnEditNamesACombiningAccent(t *testing.T) {
	b := newBench(t, map[string]string{"f": "cafe\u0301\n"})
	b.fails("edit", object{"path": "f", "old_string": "caf\u00E9", "new_string": "bar"}, "combining character")
}

func TestGrepFindsWhatReadShows(t *testing.T) {
	b := newBench(t, map[string]string{"latin": "caf\xE9\n", "plain": "café\n"})
	b.says(b.text("grep", object{"pattern": "café", "context": 1}), "latin:1:café\n", "plain:1:café\n", "missed: latin.]\n[Found 2 matches.]")
}

func TestGlobsTakeBracketsAndBracesAsNamesToo(t *testing.T) {
	files := map[string]string{"app/[slug]/a.tsx": "x", "app/[[...all]]/b.tsx": "x", "app/(shop)/[id].tsx": "x", "{{name}}/c.py": "x", "{a,b}/d.py": "x", "e1.md": "x"}
	b := newBench(t, files)
	for pattern, want := range map[string]string{
		"**/[slug]/*.{ts,tsx}": "app/[slug]/a.tsx", `app/\[slug\]/*`: "app/[slug]/a.tsx", "app/[slug]/[a-c].tsx": "app/[slug]/a.tsx",
		"*/[[...all]]/*": "app/[[...all]]/b.tsx", "app/(shop)/[id].tsx": "app/(shop)/[id].tsx",
		"**/{{name}}/*.py": "{{name}}/c.py", "{a,b}/*": "{a,b}/d.py", "e[0-9].md": "e1.md",
	} {
		b.gives("glob", object{"pattern": pattern}, want+"\n")
		b.gives("grep", object{"pattern": "x", "glob": pattern}, want+":1:x\n")
	}
	b.fails("glob", object{"pattern": "a[b"}, `write \[`)
}

func TestGlobNamesTheLinksThatCouldHoldAMatch(t *testing.T) {
	b := newBench(t, map[string]string{"a.go": "", "../outside/b.go": ""})
	b.link("lib", b.outside)
	b.says(b.text("glob", object{"pattern": "**/*.go"}), "a.go\n", "not followed: lib.")
	b.says(b.text("glob", object{"pattern": "l*/*.go"}), "No files match", "not followed: lib.")
	b.gives("glob", object{"pattern": "*.go"}, "a.go\n")
}

// remember has the bench record what the model has seen, as a run does.
func (b *bench) remember() (read func(args object)) {
	seen := map[string]string{}
	b.env.LastSeen = func(path string) string { return seen[path] }
	return func(args object) {
		b.Helper()
		result, err := b.call("read", args)
		b.must(err)
		if result.Seen.SHA256 != "" {
			seen[result.Seen.Path] = result.Seen.SHA256
		}
	}
}

func TestReadsAddUpToTheWholeFile(t *testing.T) {
	for _, form := range []struct{ start, line string }{{"", "x\n"}, {"\xFE\xFF", "\x00x\x00\n"}} {
		b := newBench(t, map[string]string{"a": form.start + strings.Repeat(form.line, readLines+1)})
		read, write := b.remember(), object{"path": "a", "content": ""}
		read(object{"path": "a"})
		b.fails("write", write, "offset 2001")
		read(object{"path": "a", "offset": 1990})
		read(object{"path": "a", "limit": 1})
		b.prepared("write", write)

		b.put("a", form.start+strings.Repeat(form.line, readLines+2))
		read(object{"path": "a", "limit": 1})
		b.fails("write", write, "has changed", "offset 2002")
	}
}

func TestOnlyAFileThatCannotBeReadMayBeOverwrittenUnseen(t *testing.T) {
	b := newBench(t, map[string]string{".env": "KEY=1\n", "denied": "a", "doc.pdf": "%PDF-1.4\n%%EOF\n", "drawn.png": "<svg/>"})
	b.rules(nil, []string{"read(denied)"})
	b.remember()
	b.fails("write", object{"path": ".env", "content": ""}, "have not seen")
	for _, name := range []string{"denied", "doc.pdf", "drawn.png"} {
		b.text("write", object{"path": name, "content": ""})
	}
}

func TestSavedOutputIsFoundAfterItsSessionHasMoved(t *testing.T) {
	b := newBench(t, map[string]string{"../new/id.out/output-1.txt": "kept\n"})
	b.env.OutputDir = b.path("../new/id.out")
	old := b.path("../old/id.out/output-1.txt")
	b.says(b.text("read", object{"path": old}), "kept")
	b.says(b.text("grep", object{"pattern": "k", "path": old}), "kept")
	b.says(b.text("grep", object{"pattern": "k", "path": b.path("../old/id.out")}), "kept")
	b.fails("read", object{"path": b.path("../old/other.out/output-1.txt")}, "no such file")
}
