package media

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

const pdf = "%PDF-1.4\n1 0 obj<</Type/Catalog>>endobj\n%%EOF\n"

func sample(t *testing.T, name string) File {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return File{Name: name, Type: TypeOf(data), Data: data}
}

func wantRefusal(t *testing.T, err error, tooLarge bool, words ...string) {
	t.Helper()
	var refusal *Error
	if !errors.As(err, &refusal) || refusal.TooLarge != tooLarge {
		t.Fatalf("got %#v, want a refusal with TooLarge %v", err, tooLarge)
	}
	for _, word := range words {
		if !strings.Contains(refusal.Message, word) {
			t.Errorf("%q does not say %q", refusal.Message, word)
		}
	}
}

func TestOrdinaryMediaIsDelivered(t *testing.T) {
	for want, names := range map[string]string{
		"image/png":  "plain.png animated.png",
		"image/jpeg": "progressive.jpg cmyk.jpg gray.jpg rotated.jpg",
		"image/gif":  "animated.gif",
		"image/webp": "still.webp animated.webp",
		"audio/mpeg": "id3.mp3 bare.mp3 mpeg2.mp3 mpeg25.mp3 cover.mp3",
		"audio/wav":  "24bit.wav",
		"audio/ogg":  "opus.ogg vorbis.ogg",
		"video/mp4":  "index-last.mp4 index-first.mp4",
		"audio/mp4":  "audio.m4a",
		"video/webm": "video.webm audio.webm",
	} {
		for name := range strings.FieldsSeq(names) {
			f, err := Delivery.Open(filepath.Join("testdata", name))
			if err != nil || f.Type != want || f.Name != name || !bytes.Equal(f.Data, sample(t, name).Data) {
				t.Errorf("%s: got %s as %s, %v; want %s", name, f.Name, f.Type, err, want)
			}
			if err := Delivery.Check([]File{f}); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestTheNameDoesNotDecideTheType(t *testing.T) {
	for _, name := range []string{"a.PNG", "a.svg", "noextension", "график.mp3", "図 1.JPG"} {
		f, err := Delivery.Read("some/dir/"+name, bytes.NewReader(sample(t, "cmyk.jpg").Data))
		if err != nil || f.Type != "image/jpeg" || f.Name != name {
			t.Errorf("%s: got %s as %s, %v", name, f.Name, f.Type, err)
		}
	}
}

func TestMentioningPDFDoesNotMakeOne(t *testing.T) {
	for data, want := range map[string]string{
		pdf:                              "application/pdf",
		"\x00\x01junk" + pdf:             "application/pdf",
		"const mark = \"%PDF-\"\n":       "text/plain",
		"<html><body>%PDF-1.4</body>":    "text/html",
		"\x89PNG\r\n\x1a\ntEXt %PDF-1.4": "image/png",
	} {
		if got := TypeOf([]byte(data)); got != want {
			t.Errorf("%q is %s, want %s", data, got, want)
		}
	}
}

func TestRefusalsSayWhatWouldDo(t *testing.T) {
	for _, c := range []struct {
		limits     Limits
		name, data string
		words      []string
	}{
		{Model, "chart.svg", `<svg xmlns="http://www.w3.org/2000/svg"/>`, []string{"chart.svg is an SVG, ", "; convert it to PNG"}},
		{Model, "a.png", `<?xml version="1.0"?><svg xmlns="http://www.w3.org/2000/svg"/>`, []string{"a.png is an SVG"}},
		{Delivery, "b.png", "<!doctype html><p>hi", []string{"b.png is an HTML page", "PNG, JPEG, GIF, WebP, MP3, WAV, Ogg, MP4, WebM"}},
		{Delivery, "c.png", "", []string{"c.png is empty", "PNG"}},
		{Delivery, "d.png", pdf, []string{"d.png is a PDF", "end in .pdf"}},
		{Model, "d.csv", "a\n", []string{"d.csv is text, not one of"}},
		{Delivery, "e.bmp", string(sample(t, "plain.bmp").Data), []string{"image/bmp", "convert it to PNG"}},
		{Delivery, "f.flac", string(sample(t, "audio.flac").Data), []string{"audio/flac", "convert it to MP3"}},
		{Model, "g.mp3", string(sample(t, "id3.mp3").Data), []string{"audio/mpeg", "WebP, PDF"}},
	} {
		_, err := c.limits.Read(c.name, strings.NewReader(c.data))
		wantRefusal(t, err, false, c.words...)
	}
}

func TestOpenNamesWhatIsNoFile(t *testing.T) {
	_, err := Model.Open("testdata/missing.png")
	wantRefusal(t, err, false, "testdata/missing.png does not exist")
	_, err = Model.Open("testdata")
	wantRefusal(t, err, false, "testdata is a directory")
}

func TestReadIsBounded(t *testing.T) {
	_, err := Model.Read("endless.png", rand.Reader)
	wantRefusal(t, err, true, "endless.png", "8.0 MiB")

	f, err := os.Create(filepath.Join(t.TempDir(), "big.png"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	if err := f.Truncate(Delivery.FileBytes + 1); err != nil {
		t.Fatal(err)
	}
	_, err = Delivery.Read(f.Name(), f)
	wantRefusal(t, err, true, "big.png is 20,971,521 bytes", "20 MiB")
	if at, _ := f.Seek(0, io.SeekCurrent); at != 0 {
		t.Errorf("read %d bytes of a file whose size was known", at)
	}

	full := make([]byte, Model.FileBytes)
	copy(full, sample(t, "plain.png").Data)
	if _, err := Model.Read("full.png", bytes.NewReader(full)); err != nil {
		t.Errorf("a file of exactly the limit: %v", err)
	}
}

func TestReadKeepsTheReadersError(t *testing.T) {
	if _, err := Model.Read("a.png", iotest.ErrReader(io.ErrUnexpectedEOF)); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %v", err)
	}
}

func TestCheck(t *testing.T) {
	png := sample(t, "plain.png")
	sized := func(n int) File {
		f := File{Name: "big.png", Type: png.Type, Data: make([]byte, n)}
		copy(f.Data, png.Data)
		return f
	}
	if err := Delivery.Check([]File{sized(20 << 20), sized(9 << 20), sized(1 << 20)}); err != nil {
		t.Errorf("files of exactly the limits: %v", err)
	}
	wantRefusal(t, Delivery.Check([]File{png, png, png, png}), false, "4 files", "at most 3")
	wantRefusal(t, Delivery.Check([]File{sized(21 << 20)}), true, "big.png is 21 MiB")
	wantRefusal(t, Delivery.Check([]File{sized(16 << 20), sized(16 << 20)}), true, "32 MiB", "30 MiB")
	wantRefusal(t, Delivery.Check([]File{{"a", "image/gif", png.Data}}), false, "image/gif", "image/png")
	wantRefusal(t, Delivery.Check([]File{{"a", "image/png", []byte("<html><body>")}}), false, "HTML")
}
