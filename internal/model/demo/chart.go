package demo

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"strconv"

	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
)

// The chart's layout, in pixels.
const (
	chartWidth, chartHeight = 1200, 675
	margin                  = 56
	plotLeft, plotRight     = 216, 940
	plotTop, plotBottom     = 150, 604
)

var (
	backgroundColor = color.RGBA{0x13, 0x17, 0x22, 0xff}
	gridColor       = color.RGBA{0x25, 0x2b, 0x3b, 0xff}
	textColor       = color.RGBA{0xec, 0xef, 0xf6, 0xff}
	mutedColor      = color.RGBA{0x97, 0xa1, 0xb8, 0xff}
	beforeColor     = color.RGBA{0x55, 0x61, 0x80, 0xff}
	fasterColor     = color.RGBA{0x3d, 0xd6, 0xb0, 0xff}
	slowerColor     = color.RGBA{0xf5, 0xa5, 0x5b, 0xff}
	totalColor      = color.RGBA{0x9b, 0xa4, 0xff, 0xff}
)

// chart returns a PNG with a pair of bars for each timing.
func chart(timings []timing, source string) ([]byte, error) {
	c := newCanvas(chartWidth, chartHeight, backgroundColor)
	small, regular, bold := newFace(goregular.TTF, 16), newFace(goregular.TTF, 20), newFace(gobold.TTF, 20)

	c.text(headline(timings), margin, 62, alignLeft, newFace(gobold.TTF, 34), textColor)
	c.text("Milliseconds per run, from "+source+". Shorter is better.", margin, 106, alignLeft, regular, mutedColor)
	for _, key := range []struct {
		x    float64
		name string
		fill color.Color
	}{{806, "before", beforeColor}, {900, "after, faster", fasterColor}, {1032, "after, slower", slowerColor}} {
		c.box(key.x, 99, 14, 14, 4, key.fill)
		c.text(key.name, key.x+22, 106, alignLeft, small, mutedColor)
	}

	_, longest := timeRange(timings)
	tick := tickStep(longest)
	ticks := math.Ceil(longest / tick)
	scale := (plotRight - plotLeft) / (ticks * tick)
	for i := 0.0; i <= ticks; i++ {
		x := math.Round(plotLeft + i*tick*scale)
		c.box(x, plotTop, 1, plotBottom-plotTop, 0, gridColor)
		c.text(number(i*tick)+" ms", x, plotBottom+22, alignCentre, small, mutedColor)
	}

	rowHeight := float64(plotBottom-plotTop) / float64(len(timings))
	barHeight := math.Round(min(rowHeight*0.3, 32))
	bar := func(ms, top float64, fill, labelColor color.Color) {
		width := max(ms*scale, 2)
		c.box(plotLeft, top, width, barHeight, 5, fill)
		// A box in the background colour hides any grid line behind the label.
		c.box(plotLeft+width+4, top, float64(12+9*len(number(ms))), barHeight, 0, backgroundColor)
		c.text(number(ms), plotLeft+width+10, top+barHeight/2, alignLeft, small, labelColor)
	}
	for i, t := range timings {
		middle := math.Round(plotTop + (float64(i)+0.5)*rowHeight)
		fill := fasterColor
		if t.after > t.before {
			fill = slowerColor
		}
		c.text(t.name, margin, middle, alignLeft, regular, textColor)
		bar(t.before, middle-barHeight-2, beforeColor, mutedColor)
		bar(t.after, middle+2, fill, textColor)
		c.text(t.change(), chartWidth-margin, middle, alignRight, bold, fill)
	}

	var out bytes.Buffer
	err := png.Encode(&out, c.RGBA)
	return out.Bytes(), err
}

func headline(timings []timing) string {
	var total timing
	for _, t := range timings {
		total.before += t.before
		total.after += t.after
	}
	return fmt.Sprintf("Before and after: %s in total", total.change())
}

// tickStep picks a round step that reaches longest in at most six ticks.
func tickStep(longest float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(longest/6)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*unit*6 >= longest {
			return factor * unit
		}
	}
	return 10 * unit
}

// number formats ms with float32 precision, so that a tick at 0.3 is not labelled 0.30000000000000004.
func number(ms float64) string { return strconv.FormatFloat(ms, 'f', -1, 32) }
