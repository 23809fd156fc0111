package media

import (
	"bytes"
	"image"
	_ "image/gif" // registers its decoder
	"image/jpeg"
	"image/png"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers its decoder
)

const (
	// maxMegapixels bounds the time that decoding takes. It has room for a phone's "50 MP" photo.
	maxMegapixels = 52
	// maxSide bounds the row that shrink holds, and keeps its sums within 32 bits.
	maxSide = 1_000_000
	// Every provider accepts an image within these two bounds, however many images a request has. In base64,
	// maxCopyBytes is 4.2 MB.
	maxCopySide  = 2000
	maxCopyBytes = 3 << 20
)

// Attachment is a file for a model to look at.
type Attachment struct {
	File
	// Copy, if not nil, is sent to the model instead of File.
	Copy *File
}

// decoding is held while an image is decoded and copied. A small file can take hundreds of
// megabytes as pixels, and a model reads many side by side.
var decoding sync.Mutex

// Attach prepares f for a model. An image gets a Copy if it is too large, if it is rotated by EXIF data, which
// providers ignore, or if it is a GIF, which Gemini refuses. Every error is an *Error.
func Attach(f File) (Attachment, error) {
	if err := Model.checkFile(f); err != nil {
		return Attachment{}, err
	}
	if f.Type == PDF {
		return Attachment{File: f}, nil
	}
	still := dropCorruptChunks(f.Data)
	intact := len(still) == len(f.Data)
	config, err := measure(f, still)
	if err != nil {
		return Attachment{}, err
	}
	if frame := firstWebPFrame(f.Data); frame != nil {
		// A frame states a size of its own, which the canvas does not bound.
		if _, err := measure(f, frame); err != nil {
			return Attachment{}, err
		}
		still = frame
	}
	decoding.Lock()
	defer decoding.Unlock()
	if config.Width*config.Height > maxCopySide*maxCopySide {
		defer runtime.GC() // Otherwise the next image is decoded beside this one's pixels.
	}
	picture, _, err := image.Decode(bytes.NewReader(still))
	if err != nil {
		return Attachment{}, undecodable(f, err)
	}
	orient := orientationOf(f.Data)
	if max(config.Width, config.Height) <= maxCopySide && len(f.Data) <= maxCopyBytes && orient == upright && intact && f.Type != typeGIF {
		return Attachment{File: f}, nil
	}
	smaller, err := encode(f, scaleUpright(picture, orient))
	if err != nil {
		return Attachment{}, refuse("cannot make a smaller copy of %s: %v", f.Name, err)
	}
	return Attachment{File: f, Copy: smaller}, nil
}

// measure reads the image header in data, and refuses an image that is too large to decode.
func measure(f File, data []byte) (image.Config, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch pixels := int64(config.Width) * int64(config.Height); {
	case err != nil:
		return config, undecodable(f, err)
	case pixels == 0:
		return config, refuse("%s is an image with no pixels", f.Name)
	case pixels > maxMegapixels*1e6:
		return config, tooLarge("%s is %d×%d pixels, over the limit of %d megapixels; scale it down",
			f.Name, config.Width, config.Height, maxMegapixels)
	case max(config.Width, config.Height) > maxSide:
		return config, tooLarge("%s is %d×%d pixels, over the limit of %d on a side; scale it down", f.Name, config.Width, config.Height, maxSide)
	}
	return config, nil
}

func undecodable(f File, err error) error {
	return refuse("%s starts as a %s but does not decode (%v); save it again as PNG or JPEG", f.Name, labels[f.Type], err)
}

// scaleUpright turns the picture upright and shrinks it to at most maxCopySide.
func scaleUpright(picture image.Image, orient orientation) *image.RGBA {
	width, height := picture.Bounds().Dx(), picture.Bounds().Dy()
	if long := max(width, height); long > maxCopySide {
		width = max(1, int(int64(width)*maxCopySide/int64(long)))
		height = max(1, int(int64(height)*maxCopySide/int64(long)))
	}
	small := shrink(picture, width, height)
	if orient == upright {
		return small
	}
	if orient.sideways() {
		width, height = height, width
	}
	out := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.NearestNeighbor.Transform(out, orient.matrix(width, height), small, small.Rect, draw.Src, nil)
	return out
}

// encode prefers PNG, which keeps text sharp, unless the original is a JPEG or
// the PNG would be too large.
func encode(original File, picture *image.RGBA) (*File, error) {
	stem := strings.TrimSuffix(original.Name, filepath.Ext(original.Name))
	var out bytes.Buffer
	if original.Type != typeJPEG {
		if err := png.Encode(&out, picture); err != nil {
			return nil, err
		}
		if out.Len() <= maxCopyBytes {
			return &File{Name: stem + ".png", Type: typePNG, Data: out.Bytes()}, nil
		}
	}
	// JPEG would show what is transparent as black, and hide black lines on it.
	opaque := picture
	if !picture.Opaque() {
		opaque = image.NewRGBA(picture.Rect)
		draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(opaque, opaque.Rect, picture, image.Point{}, draw.Over)
	}
	for _, quality := range []int{85, 60, 30} {
		out.Reset()
		if err := jpeg.Encode(&out, opaque, &jpeg.Options{Quality: quality}); err != nil {
			return nil, err
		}
		if out.Len() <= maxCopyBytes {
			break
		}
	}
	return &File{Name: stem + ".jpg", Type: typeJPEG, Data: out.Bytes()}, nil
}
