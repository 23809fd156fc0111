package media

import (
	"image"
	"image/draw"
	"iter"
	"sync"

	"agent/internal/crash"
)

// shrink scales a picture down to width by height. Each new pixel is the average of the area that
// it covers, so a thin line fades and does not vanish. The kernels of x/image/draw do as well,
// but take several times as long.
func shrink(picture image.Image, width, height int) *image.RGBA {
	const bands = 4
	out := image.NewRGBA(image.Rect(0, 0, width, height))
	var wg sync.WaitGroup
	for band := range bands {
		wg.Go(func() {
			defer crash.Guard()
			shrinkRows(out, picture, band*height/bands, (band+1)*height/bands)
		})
	}
	wg.Wait()
	return out
}

// shrinkRows draws the rows of out from first up to end.
func shrinkRows(out *image.RGBA, picture image.Image, first, end int) {
	from, width, height := picture.Bounds(), out.Rect.Dx(), out.Rect.Dy()
	row := image.NewRGBA(image.Rect(0, 0, from.Dx(), 1))
	loaded := -1
	// sums has the weighted sum of each column's channels, over the rows that one new row covers.
	sums := make([]uint32, len(row.Pix))
	area := uint64(from.Dx()) * uint64(from.Dy())
	for y := first; y < end; y++ {
		clear(sums)
		for source, weight := range overlaps(y, height, from.Dy()) {
			if source != loaded {
				draw.Draw(row, row.Rect, picture, from.Min.Add(image.Pt(0, source)), draw.Src)
				loaded = source
			}
			addWeighted(sums, row.Pix, weight)
		}
		for x := range width {
			var pixel [4]uint64
			for source, weight := range overlaps(x, width, from.Dx()) {
				for channel, sum := range sums[4*source : 4*source+4] {
					pixel[channel] += uint64(sum) * uint64(weight)
				}
			}
			for channel, sum := range pixel {
				out.Pix[y*out.Stride+4*x+channel] = uint8(float64(sum)/float64(area) + 0.5)
			}
		}
	}
}

func addWeighted(sums []uint32, values []uint8, weight uint32) {
	sums = sums[:len(values)]
	for i, value := range values {
		sums[i] += uint32(value) * weight
	}
}

// overlaps maps a row or column of sources old pixels onto count new ones. It yields each old pixel that the
// new pixel at index covers, weighted by how much of it is covered. The weights add up to sources.
func overlaps(index, count, sources int) iter.Seq2[int, uint32] {
	return func(yield func(int, uint32) bool) {
		start, end := index*sources, (index+1)*sources
		for source := start / count; source*count < end; source++ {
			if !yield(source, uint32(min(end, (source+1)*count)-max(start, source*count))) {
				return
			}
		}
	}
}
