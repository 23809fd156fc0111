package tool

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"strings"
	"testing"
)

const oneLine = "[The file has 1 line.]"

func TestReadNumbersLines(t *testing.T) {
	b := newBench(t, nil)
	for _, content := range []string{
		"café\nb\n", "café\nb", "\uFEFFcafé\r\nb\r\n",
		"\xFF\xFEc\x00a\x00f\x00\xE9\x00\r\x00\n\x00b\x00", "\xFE\xFF\x00c\x00a\x00f\x00\xE9\x00\n\x00b",
	} {
		b.put("a", content)
		b.gives("read", object{"path": "a"}, "1\tcafé\n2\tb\n[The file has 2 lines.]")
	}
	for content, want := range map[string]string{
		"caf\xE9\n": notUTF8Note + "1\tcafé\n" + oneLine,
		"":          "(empty file)", "\n": "1\t\n" + oneLine, "x = '%PDF-'": "1\tx = '%PDF-'\n" + oneLine, "<svg/>": "1\t<svg/>\n" + oneLine,
	} {
		b.put("a.svg", content)
		b.gives("read", object{"path": "a.svg"}, want)
	}
}

func TestReadSaysHowToContinue(t *testing.T) {
	b := newBench(t, map[string]string{"a": "a\nb\nc\n", "many": strings.Repeat("x\n", 2001)})
	b.gives("read", object{"path": "a", "offset": 2, "limit": 1}, "2\tb\n[The file has 3 lines. Showing lines 2-2. There is more: continue with offset 3.]")
	b.gives("read", object{"path": "a", "offset": 3, "limit": 1}, "3\tc\n[The file has 3 lines. Showing lines 3-3.]")
	b.fails("read", object{"path": "a", "offset": 4}, "the file has 3 lines")
	b.says(b.text("read", object{"path": "many"}), "has 2001 lines", "continue with offset 2001")

	b.put("wide", strings.Repeat(strings.Repeat("é", 500)+"\n", 100))
	page := b.text("read", object{"path": "wide"})
	b.says(page, fmt.Sprintf("continue with offset %d.", strings.Count(page, "\n")+1))
}

func TestReadCountsTheLinesThatItDoesNotShow(t *testing.T) {
	b := newBench(t, map[string]string{"open": strings.Repeat("x\r\n", 99_999) + "x", "huge": strings.Repeat("x\n", sniffBytes)})
	b.says(b.text("read", object{"path": "open", "limit": 1}), "The file has 100000 lines.")
	b.must(os.Truncate(b.path("huge"), 4*maxCountedBytes))
	b.says(b.text("read", object{"path": "huge", "limit": 1}), "The file has at least 8193 lines.")
}

func TestReadCutsALongLine(t *testing.T) {
	b := newBench(t, map[string]string{"a": strings.Repeat("€", 1<<20) + "\nnext\n"})
	b.says(b.text("read", object{"path": "a"}), "€… [line cut: it has 3.0 MiB", "\n2\tnext\n")
}

func TestReadGivesPicturesToTheModel(t *testing.T) {
	var wide bytes.Buffer
	b := newBench(t, map[string]string{"doc.pdf": "%PDF-1.4\n%%EOF\n"})
	b.must(png.Encode(&wide, image.NewGray(image.Rect(0, 0, 9000, 100))))
	b.put("wide.dat", wide.String())

	result, err := b.call("read", object{"path": "wide.dat"})
	if err != nil || len(result.Media) != 1 || result.Media[0].Copy == nil || !bytes.Equal(result.Media[0].Data, wide.Bytes()) {
		t.Fatalf("got %q, %v; want the original with a copy", result.Text, err)
	}
	if result, err = b.call("read", object{"path": "doc.pdf"}); err != nil || result.Media[0].Type != "application/pdf" {
		t.Errorf("got %q, %v", result.Text, err)
	}
	b.put("cut.png", wide.String()[:60])
	b.fails("read", object{"path": "cut.png"}, "does not decode")
	b.env.Images = false
	b.fails("read", object{"path": "wide.dat"}, "takes no images")
}

func TestReadRefuses(t *testing.T) {
	b := newBench(t, map[string]string{"a.png": `<svg xmlns="http://www.w3.org/2000/svg"/>`, "c.png": "", "dir/bin": "\x00\x01"})
	for name, want := range map[string]string{
		"a.png": "a.png is an SVG", "c.png": "c.png is empty", "dir/bin": "binary", "dir": "glob",
		"missing": "missing: no such file", "c.png/x": "not a directory",
	} {
		b.fails("read", object{"path": name}, want)
	}
}

func TestReadFindsTheOneNameThatLooksTheSame(t *testing.T) {
	b := newBench(t, map[string]string{"shots/at 9.41\u202FAM.txt": "shot", "cafe\u0301": "nfd", "a\u202Fb": "", "a\u00A0b": ""})
	b.gives("read", object{"path": "shots/at 9.41 AM.txt"}, "1\tshot\n"+oneLine)
	b.gives("read", object{"path": "caf\u00E9"}, "1\tnfd\n"+oneLine)
	b.fails("read", object{"path": "a b"}, "no such file")
}

func TestAMadeUpAbsolutePathIsPointedToTheWorkspace(t *testing.T) {
	b := newBench(t, nil)
	b.fails("read", object{"path": b.outside + "/notes.txt"}, "no such file", "relative path, such as notes.txt")
}
