package demo

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
	"golang.org/x/image/vector"
)

// An alignment is the fraction of a text's width that lies to the left of its x coordinate.
const (
	alignLeft   = 0
	alignCentre = 0.5
	alignRight  = 1
)

// canvas draws anti-aliased shapes and text.
type canvas struct{ *image.RGBA }

func newCanvas(width, height int, background color.Color) canvas {
	c := canvas{image.NewRGBA(image.Rect(0, 0, width, height))}
	draw.Draw(c.RGBA, c.Rect, image.NewUniform(background), image.Point{}, draw.Src)
	return c
}

// newFace loads a font at the given size. It panics on an error, since the fonts are part of the binary.
func newFace(ttf []byte, pixels float64) font.Face {
	parsed, err := opentype.Parse(ttf)
	if err != nil {
		panic(err)
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: pixels, DPI: 72})
	if err != nil {
		panic(err)
	}
	return face
}

// box fills a rectangle with rounded corners.
func (c canvas) box(x, y, width, height, radius float64, fill color.Color) {
	bounds := image.Rect(int(x), int(y), int(math.Ceil(x+width)), int(math.Ceil(y+height)))
	left, top := float32(x)-float32(bounds.Min.X), float32(y)-float32(bounds.Min.Y)
	right, bottom := left+float32(width), top+float32(height)
	r := float32(min(radius, width/2, height/2))

	path := vector.NewRasterizer(bounds.Dx(), bounds.Dy())
	path.MoveTo(left+r, top)
	path.LineTo(right-r, top)
	path.QuadTo(right, top, right, top+r)
	path.LineTo(right, bottom-r)
	path.QuadTo(right, bottom, right-r, bottom)
	path.LineTo(left+r, bottom)
	path.QuadTo(left, bottom, left, bottom-r)
	path.LineTo(left, top+r)
	path.QuadTo(left, top, left+r, top)
	path.Draw(c.RGBA, bounds, image.NewUniform(fill), image.Point{})
}

// text draws s with the middle of its capitals at y.
func (c canvas) text(s string, x, y, align float64, face font.Face, fill color.Color) {
	capital, _, _ := face.GlyphBounds('H')
	drawer := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(fill), Face: face}
	drawer.Dot.X = fixed.Int26_6(x*64 - align*float64(drawer.MeasureString(s)))
	drawer.Dot.Y = fixed.I((fixed.Int26_6(y*64) - capital.Min.Y/2).Round())
	drawer.DrawString(s)
}
