package demo

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// The waterfall's layout, in pixels.
const (
	waterfallWidth, waterfallHeight = 1000, 520
	waterfallMargin                 = 46
	waterfallTop, waterfallBottom   = 156, 436
)

// waterfall returns an SVG in which each benchmark's saving starts where the previous one ended, and a last
// column shows their sum.
func waterfall(timings []timing) []byte {
	var total, lowest, highest float64
	runs := 0
	for _, t := range timings {
		total, runs = total+t.saved(), runs+t.runs
		lowest, highest = min(lowest, total), max(highest, total)
	}
	y := func(ms float64) float64 {
		return waterfallBottom - (ms-lowest)/max(highest-lowest, 1)*(waterfallBottom-waterfallTop)
	}
	columnWidth := float64(waterfallWidth-2*waterfallMargin) / float64(len(timings)+1)
	barWidth := columnWidth * 0.7

	var svg drawing
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="system-ui, sans-serif">`+"\n", waterfallWidth, waterfallHeight)
	svg.box(0, 0, waterfallWidth, waterfallHeight, 0, backgroundColor)
	svg.text(fmt.Sprintf("%s saved over %s", duration(total), countRuns(runs)), waterfallMargin, 62, `font-size="29" font-weight="700"`, textColor)
	svg.text("What each benchmark adds to the time saved, or takes from it.", waterfallMargin, 96, `font-size="17"`, mutedColor)
	svg.box(waterfallMargin, y(0), waterfallWidth-2*waterfallMargin, 1, 0, beforeColor)

	column := func(i int, name string, runs int, from, to float64, fill color.RGBA) {
		middle, top := waterfallMargin+(float64(i)+0.5)*columnWidth, min(y(from), y(to))
		if i > 0 {
			// A thin line carries the previous column's level over to this one.
			level := from
			if i == len(timings) {
				level = to
			}
			svg.box(middle-columnWidth+barWidth/2, y(level), columnWidth-barWidth, 1, 0, beforeColor)
		}
		svg.box(middle-barWidth/2, top, barWidth, max(math.Abs(y(from)-y(to)), 2), 4, fill)
		svg.text(duration(to-from), middle, top-11, `font-size="18" font-weight="700" text-anchor="middle"`, fill)
		svg.text(name, middle, waterfallBottom+30, `font-size="16" text-anchor="middle"`, textColor)
		svg.text(countRuns(runs), middle, waterfallBottom+52, `font-size="14" text-anchor="middle"`, mutedColor)
	}
	level := 0.0
	for i, t := range timings {
		fill := fasterColor
		if t.saved() < 0 {
			fill = slowerColor
		}
		column(i, t.name, t.runs, level, level+t.saved(), fill)
		level += t.saved()
	}
	column(len(timings), "in all", runs, 0, total, totalColor)
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

// drawing collects an SVG's elements, one to a line.
type drawing struct{ bytes.Buffer }

func (d *drawing) box(x, y, width, height, radius float64, fill color.RGBA) {
	fmt.Fprintf(d, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%g" fill="%s"/>`+"\n", x, y, width, height, radius, hex(fill))
}

func (d *drawing) text(s string, x, y float64, attributes string, fill color.RGBA) {
	fmt.Fprintf(d, `<text x="%.1f" y="%.1f" %s fill="%s">%s</text>`+"\n", x, y, attributes, hex(fill), html.EscapeString(s))
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func countRuns(runs int) string {
	if runs == 1 {
		return "1 run"
	}
	return humanize.Comma(int64(runs)) + " runs"
}

func duration(ms float64) string {
	text := fmt.Sprintf("%.0f ms", ms)
	if math.Abs(ms) >= 1000 {
		text = fmt.Sprintf("%.1f s", ms/1000)
	}
	return strings.Replace(text, "-", "−", 1)
}
