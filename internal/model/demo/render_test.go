package demo

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gabriel-vasile/mimetype"
)

const header = "benchmark,before_ms,after_ms\n"

func project(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := Workspace(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func render(t *testing.T, csv string) (picture, sound []byte, err error) {
	t.Helper()
	dir := t.TempDir()
	path, out := filepath.Join(dir, "bench.csv"), filepath.Join(dir, "new", "out")
	if err := os.WriteFile(path, []byte(csv), 0o600); err != nil {
		t.Fatal(err)
	}
	err = Render(path, out)
	picture, _ = os.ReadFile(filepath.Join(out, "timings.png"))
	sound, _ = os.ReadFile(filepath.Join(out, "timings.wav"))
	return picture, sound, err
}

func TestRenderFollowsTheData(t *testing.T) {
	var lastPicture, lastSound []byte
	for _, rows := range []string{"a,20,10", "a,10,20", "a,5,5", strings.Repeat("a,0.001,900000\n", maxTimings)} {
		picture, sound, err := render(t, header+rows)
		if err != nil {
			t.Fatal(err)
		}
		if decoded, err := png.Decode(bytes.NewReader(picture)); err != nil || decoded.Bounds().Dx() != chartWidth {
			t.Errorf("%q gives no chart: %v", rows, err)
		}
		if kind := mimetype.Detect(sound); !kind.Is("audio/wav") {
			t.Errorf("%q gives a sound of the type %s", rows, kind)
		}
		if bytes.Equal(picture, lastPicture) || bytes.Equal(sound, lastSound) {
			t.Errorf("%q gives the chart or the sound of other data", rows)
		}
		lastPicture, lastSound = picture, sound
	}
}

func TestTheWaterfallAndThePageCountTheRunsAndKeepNamesAsText(t *testing.T) {
	timings := []timing{{"</script>&", 30, 10, 100}, {"b", 10, 15, 10}}
	var drawing struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(waterfall(timings), &drawing); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"</script>&", "2.0 s", "−50 ms", "100 runs"} {
		if !slices.Contains(drawing.Texts, want) {
			t.Errorf("the waterfall lacks %q: %q", want, drawing.Texts)
		}
	}
	if page, err := workloadPage(timings); err != nil || !bytes.Contains(page, []byte(`",20,100],["b",-5,10]]`)) || bytes.Count(page, []byte("</script>")) != 1 {
		t.Errorf("got %v and the page\n%s", err, page)
	}
}

func TestFasterSoundsHigher(t *testing.T) {
	if slow, middle, fast := pitch(100, 1, 100), pitch(10, 1, 100), pitch(1, 1, 100); slow >= middle || middle >= fast {
		t.Errorf("got %v, %v and %v Hz", slow, middle, fast)
	}
}

func TestRenderRefusesBadData(t *testing.T) {
	for rows, want := range map[string]string{
		"":         "1 to 10 rows",
		"a,1":      "must have the columns",
		"a,1,fast": `the times of "a"`,
		"a,NaN,1":  `the times of "a"`,
		"a,-1,1":   `the times of "a"`,
	} {
		if picture, _, err := render(t, header+rows); err == nil || !strings.Contains(err.Error(), want) || picture != nil {
			t.Errorf("%q gives %v, want %q and no file", rows, err, want)
		}
	}
}
