package media

import (
	"image"
	"testing"
)

func TestShrinkingAveragesWhatEachPixelCovers(t *testing.T) {
	picture := &image.Gray{Pix: []byte{0, 90, 0, 0, 90, 240}, Stride: 3, Rect: image.Rect(5, 5, 8, 7)}
	// Each new pixel has all of an outer column and half of the middle one.
	if got := shrink(picture, 2, 1).Pix; string(got) != string([]byte{30, 30, 30, 255, 110, 110, 110, 255}) {
		t.Errorf("the pixels are %v", got)
	}
}
