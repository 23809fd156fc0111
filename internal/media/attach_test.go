package media

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/image/draw"
)

func asPNG(t *testing.T, picture image.Image) File {
	t.Helper()
	var out bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&out, picture); err != nil {
		t.Fatal(err)
	}
	return File{Name: "made.png", Type: typePNG, Data: out.Bytes()}
}

func copyOf(t *testing.T, f File) image.Image {
	t.Helper()
	a, err := Attach(f)
	if err != nil || a.Copy == nil {
		t.Fatalf("%s got no copy: %v", f.Name, err)
	}
	if !bytes.Equal(a.Data, f.Data) || len(a.Copy.Data) > maxCopyBytes || TypeOf(a.Copy.Data) != a.Copy.Type {
		t.Fatalf("the original changed, or the copy (%s, %d bytes) will not do", a.Copy.Type, len(a.Copy.Data))
	}
	picture, _, err := image.Decode(bytes.NewReader(a.Copy.Data))
	if err != nil {
		t.Fatal(err)
	}
	return picture
}

func TestWhatWillDoPassesThrough(t *testing.T) {
	files := []File{{"a.pdf", PDF, []byte(pdf)}, asPNG(t, image.NewGray(image.Rect(0, 0, 2000, 2)))}
	for _, name := range []string{"plain.png", "animated.png", "progressive.jpg", "cmyk.jpg", "gray.jpg", "still.webp", "animated.webp"} {
		files = append(files, sample(t, name))
	}
	for _, f := range files {
		if a, err := Attach(f); err != nil || a.Copy != nil || !bytes.Equal(a.Data, f.Data) {
			t.Errorf("%s: copy %v, error %v", f.Name, a.Copy != nil, err)
		}
	}
}

func TestALongImageGetsASmallerCopy(t *testing.T) {
	for from, want := range map[image.Point]image.Point{{9000, 100}: {2000, 22}, {1, 9000}: {1, 2000}} {
		picture := copyOf(t, asPNG(t, image.NewGray(image.Rectangle{Max: from})))
		if got := picture.Bounds().Size(); got != want {
			t.Errorf("%v became %v, want %v", from, got, want)
		}
		if _, _, _, alpha := picture.At(want.X-1, want.Y-1).RGBA(); alpha != 0xFFFF {
			t.Errorf("the last pixel of %v was not drawn", from)
		}
	}
	if got := copyOf(t, sample(t, "wide-animated.webp")).Bounds().Dx(); got != 2000 {
		t.Errorf("an animation's copy is %d px wide", got)
	}
}

func TestAHeavyImageBecomesAJPEGOnWhite(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 1000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	draw.Draw(noise, image.Rect(0, 0, 32, 32), image.Transparent, image.Point{}, draw.Src)
	picture := copyOf(t, asPNG(t, noise))
	if gray := color.GrayModel.Convert(picture.At(4, 4)).(color.Gray); gray.Y < 250 || picture.Bounds() != noise.Rect {
		t.Errorf("a transparent pixel became %v, in %v", gray, picture.Bounds())
	}
}

func TestTheCopyIsUpright(t *testing.T) {
	picture := copyOf(t, sample(t, "rotated.jpg"))
	if red, _, blue, _ := picture.At(8, 4).RGBA(); picture.Bounds().Size() != image.Pt(16, 32) || red < blue {
		t.Errorf("got %v with %v on top, want 16×32 with red", picture.Bounds(), picture.At(8, 4))
	}

	stored := &image.Gray{Pix: []byte("abcdef"), Stride: 3, Rect: image.Rect(5, 5, 8, 7)}
	for turn, want := range map[orientation]string{
		1: "abcdef", 2: "cbafed", 3: "fedcba", 4: "defabc", 5: "adbecf", 6: "daebfc", 7: "fcebda", 8: "cfbead",
	} {
		var got []byte
		for pixel := range slices.Chunk(scaleUpright(stored, turn).Pix, 4) {
			got = append(got, pixel[0])
		}
		if string(got) != want {
			t.Errorf("orientation %d gives %s, want %s", turn, got, want)
		}
	}
}

func TestAttachRefuses(t *testing.T) {
	huge := sample(t, "animated.gif")
	binary.LittleEndian.PutUint16(huge.Data[6:], 20000)
	binary.LittleEndian.PutUint16(huge.Data[8:], 20000)
	_, err := Attach(huge)
	wantRefusal(t, err, true, "20000×20000", "52 megapixels")

	for _, name := range []string{"plain.png", "progressive.jpg", "still.webp"} {
		cut := sample(t, name)
		cut.Data = cut.Data[:len(cut.Data)*2/3]
		_, err = Attach(cut)
		wantRefusal(t, err, false, name, "does not decode")
	}
	_, err = Attach(sample(t, "id3.mp3"))
	wantRefusal(t, err, false, "audio/mpeg")
}

func TestDamagedHeadersAreRefusedOrRead(t *testing.T) {
	for _, name := range []string{"rotated.jpg", "animated.webp"} {
		f := sample(t, name)
		for i := range 80 {
			damaged := File{f.Name, f.Type, bytes.Clone(f.Data)}
			damaged.Data[i] ^= 0xFF
			var refusal *Error
			if _, err := Attach(damaged); err != nil && !errors.As(err, &refusal) {
				t.Errorf("%s, byte %d: %v is not a refusal", name, i, err)
			}
		}
	}
}
