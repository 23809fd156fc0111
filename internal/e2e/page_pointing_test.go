//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
)

var (
	markRed    = color.RGBA{0xd9, 0x11, 0x4b, 0xff}
	targetBlue = color.RGBA{0, 0, 0xff, 0xff}
)

// withTarget is a white picture with a blue rectangle to point at.
func withTarget(width, height int, target image.Rectangle) *image.RGBA {
	out := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(out, out.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(out, target, image.NewUniform(targetBlue), image.Point{}, draw.Src)
	return out
}

func quickPNG(t testing.TB, picture image.Image) []byte {
	var out bytes.Buffer
	check(t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture))
	return out.Bytes()
}

// orientedJPEG encodes a picture with an EXIF orientation.
func orientedJPEG(t testing.TB, picture image.Image, orientation byte) []byte {
	var out bytes.Buffer
	check(t, jpeg.Encode(&out, picture, nil))
	exif := "\xff\xd8\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00\x00\x00\x00\x00"
	return append([]byte(exif), out.Bytes()[2:]...)
}

// DeliverBytes writes a file and delivers it to a session.
func (w *world) DeliverBytes(session, name string, data []byte) {
	w.t.Helper()
	w.Write(name, data)
	w.Run("send", "--session", session, "--deliver", "--attach", name).Exits(0)
}

// StartsPointing opens an image with its Point button.
func (p *page) StartsPointing(name string) *page {
	p.t.Helper()
	return p.Click("Point at " + name).Focused("Add box")
}

// onScreen returns where a pixel of the zoomed image is, once the image has been laid out.
func (p *page) onScreen(x, y int) args {
	p.t.Helper()
	return decode[args](p.t, p.Value(fmt.Sprintf(`new Promise((laidOut) => requestAnimationFrame(() => requestAnimationFrame(laidOut))).then(() => {
		const image = document.querySelector(".zoom img"), r = image.getBoundingClientRect();
		return JSON.stringify({x: r.x + %d * r.width / image.naturalWidth, y: r.y + %d * r.height / image.naturalHeight});
	})`, x, y)))
}

// Drags moves the pressed mouse from one pixel of the zoomed image to another.
func (p *page) Drags(x0, y0, x1, y1 int) *page {
	p.t.Helper()
	from, to := p.onScreen(x0, y0), p.onScreen(x1, y1)
	mouse := func(kind string, at args) {
		p.command("Input.dispatchMouseEvent", args{"type": kind, "x": at["x"], "y": at["y"], "button": "left", "clickCount": 1})
	}
	mouse("mousePressed", from)
	mouse("mouseMoved", to)
	mouse("mouseReleased", to)
	return p
}

// Swipes is Drags with a finger.
func (p *page) Swipes(x0, y0, x1, y1 int) *page {
	p.t.Helper()
	from, to := p.onScreen(x0, y0), p.onScreen(x1, y1)
	p.command("Input.dispatchTouchEvent", args{"type": "touchStart", "touchPoints": []args{from}})
	p.command("Input.dispatchTouchEvent", args{"type": "touchMove", "touchPoints": []args{to}})
	return p.command("Input.dispatchTouchEvent", args{"type": "touchEnd", "touchPoints": []args{}})
}

// HasBoxes waits until the list has exactly these boxes, each as "x y width height note".
func (p *page) HasBoxes(boxes ...string) *page {
	p.t.Helper()
	return p.Has(`[...document.querySelectorAll(".box-notes li")]
		.map((row) => [...row.querySelector("small").textContent.match(/\d+/g), row.querySelector("textarea").value].join(" ").trim()).join("|")`, strings.Join(boxes, "|"))
}

// SendsBoxes presses Send, and waits for the dialog to close.
func (p *page) SendsBoxes() *page {
	p.t.Helper()
	return p.Click("Send").Counts("dialog", 0)
}

// FailsToSendBoxes presses Send, and waits for the dialog to say that the server cannot be reached.
func (p *page) FailsToSendBoxes() *page {
	p.t.Helper()
	return p.Click("Send").Has(`document.querySelector(".box-notes .problem").textContent.includes("cannot be reached")`, "true")
}

// markedPicture is an image that the model server got.
type markedPicture struct {
	t testing.TB
	image.Image
}

// ModelGotMarks waits until the latest request ends in a message with the texts, and returns its one image.
func (w *world) ModelGotMarks(width, height int, texts ...string) markedPicture {
	w.t.Helper()
	var last model.Message
	waitForText(w.t, func() string {
		if requests := w.model.Requests(); len(requests) > 0 {
			last = requests[len(requests)-1].Last()
		}
		return last.Text
	}, append(texts, fmt.Sprintf("attached, at %d×%d px", width, height))...)
	if len(last.Images) != 1 {
		w.t.Fatalf("the message has %d images, not 1", len(last.Images))
	}
	got, _, err := image.Decode(bytes.NewReader(last.Images[0]))
	check(w.t, err)
	equal(w.t, "the image's size", got.Bounds().Size(), image.Pt(width, height))
	return markedPicture{w.t, got}
}

// Shows requires a pixel to have a colour, give or take what JPEG changes.
func (m markedPicture) Shows(x, y int, want color.RGBA) markedPicture {
	m.t.Helper()
	got := color.RGBAModel.Convert(m.At(x, y)).(color.RGBA)
	near := func(a, b uint8) bool { return max(a, b)-min(a, b) < 48 }
	if !near(got.R, want.R) || !near(got.G, want.G) || !near(got.B, want.B) {
		m.t.Errorf("the pixel at %d, %d is %v, not %v", x, y, got, want)
	}
	return m
}

// Frames requires a line on each edge of the box, the target right inside it, and a number's label above it.
func (m markedPicture) Frames(x, y, width, height int) markedPicture {
	m.t.Helper()
	const inset = 6
	m.Shows(x+width/2, y, markRed).Shows(x+width/2, y+height, markRed).Shows(x, y+height/2, markRed).Shows(x+width, y+height/2, markRed)
	return m.Shows(x+inset, y+inset, targetBlue).Shows(x+width-inset, y+height-inset, targetBlue).Shows(x+1, y-10, markRed)
}

func TestTheModelGetsTheBoxesThatAreDrawnOverPlainHTTP(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello.").Hangs("Busy").Says("I see them."))
	w.Configure("[companion]\nhosts = [\"" + plainHost + "\"]\n")
	w.DeliverBytes(w.NewSession("hello"), "chart.png", quickPNG(t, withTarget(600, 400, image.Rect(100, 80, 300, 200))))
	tab := openPage(t, strings.Replace(w.Start("companion", "--no-open").Line(), "127.0.0.1", plainHost, 1)).Screen(1100, "light")
	tab.Submit("work").Sees("Busy").Paste("kept.png", picture(11)).Previews("11").Type("my draft")

	tab.StartsPointing("chart.png").Click("Send").Sees("Draw a box first")
	tab.Drags(250, 150, 50, 50).Focused("Note for box 1").Type("too blue, 0 + <b>").HasBoxes("50 50 200 100 too blue, 0 + <b>").Sees("Fitted")
	tab.Drags(150, 100, 200, 130).Drags(302, 182, 302, 202).HasBoxes("100 80 200 120 too blue, 0 + <b>")
	tab.Drags(20, 300, 60, 340).Type("unwanted").Drags(500, 300, 610, 410).Type("one").PressShift(kb.Enter).Type("two")
	tab.Click("Remove box 2").Counts(".box", 2).Click("Undo").Focused("Box 2").Type(kb.Delete)
	boxes := []string{"100 80 200 120 too blue, 0 + <b>", "500 300 100 100 one\ntwo"}
	tab.HasBoxes(boxes...).Type(kb.Escape).Focused("Point at chart.png").Reload().Counts(`.point[data-unsent="2 unsent"]`, 1)
	tab.Click("Zoom chart.png").HasBoxes(boxes...).Focused("Add box").PointAt("Send").Clicks(1).Clicks(2)

	tab.Counts("dialog", 0).Counts("#queue li", 1).HasDraft("my draft").Previews("11").Counts(`.point[data-unsent*=unsent]`, 0)
	tab.Click("Stop").Click("Resume").Sees("I see them.", "1. too blue, 0 + <b>", "chart-marked.png")
	w.ModelGotMarks(600, 400, "I drew 2 numbered boxes on chart.png:\n\n"+
		"1. too blue, 0 + <b>\n   marked image: x 100, y 80, width 200, height 120\n\n"+
		"2. one\n   two\n   marked image: x 500, y 300, width 100, height 100\n\n").
		Frames(100, 80, 200, 120).Shows(550, 300, markRed).Shows(40, 300, color.RGBA{0xff, 0xff, 0xff, 0xff})
	equal(t, "the number of requests", len(w.model.Requests()), 3)
}

func TestBoxesAreDrawnByKeyboardAndByTouchAtAnyZoom(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	tab := w.OpenCompanion().Screen(1100, "light").WithAxe()
	tab.Paste("shot.png", quickPNG(t, withTarget(240, 160, image.Rect(100, 50, 170, 100)))).Previews("240")

	tab.PressShift(kb.Tab).PressShift(kb.Tab).Focused("Point at shot.png").Type(kb.Enter).Focused("Add box")
	tab.Type(kb.Enter).Focused("Box 1").HasBoxes("90 60 60 40").Type(kb.ArrowRight + kb.ArrowUp).PressShift(kb.ArrowRight).HasBoxes("100 50 70 40")
	tab.Type("+").Sees("200%").PressShift(kb.ArrowDown).PressShift(kb.ArrowDown).Type(kb.Enter + "this" + kb.Enter).Focused("Add box")
	tab.HasBoxes("100 50 70 50 this").Type("0").IsAccessible("an image with a box")

	tab.Screen(380, "dark").command("Emulation.setTouchEmulationEnabled", args{"enabled": true})
	tab.Type("++").Sees("400%").Has(`(document.querySelector(".zoom .view").scrollTo(40, 200), true)`, "true")
	tab.Swipes(20, 70, 50, 100).HasBoxes("100 50 70 50 this", "20 70 30 30").Swipes(35, 85, 45, 95).Swipes(61, 111, 71, 121)
	tab.HasBoxes("100 50 70 50 this", "30 80 40 40").press('\r', kb.ModifierCtrl).Counts("dialog", 0).Previews("240")
	w.ModelGotMarks(240, 160, "1. this\n", "2. (no note)\n   marked image: x 30, y 80, width 40, height 40").Frames(100, 50, 70, 50)
}

func TestBoxesHaveCoordinatesInTheOriginalFileToo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	// Noise makes a PNG that is too large to reach the model as it is.
	noisy := withTarget(3000, 1500, image.Rect(600, 300, 1500, 900))
	for i := noisy.PixOffset(0, 1000); i < len(noisy.Pix); i++ {
		noisy.Pix[i] = uint8(rand.Uint32())
	}
	w.DeliverBytes(id, "large.png", quickPNG(t, noisy))
	tab := w.OpenCompanion().Screen(1134, "light") // which fits large.png at a quarter of its size

	tab.StartsPointing("large.png").Drags(600, 300, 1500, 900).SendsBoxes()
	w.ModelGotMarks(2000, 1000, "marked image: x 400, y 200, width 600, height 400\n   original: x 600, y 300, width 900, height 600", "The original is 3000×1500 px").
		Frames(400, 200, 600, 400)

	// Each file stores its target at the same place, and shows it at another.
	for orientation, shown := range map[byte]image.Rectangle{
		2: image.Rect(240, 48, 368, 112), 3: image.Rect(240, 188, 368, 252), 4: image.Rect(32, 188, 160, 252), 5: image.Rect(48, 32, 112, 160),
		6: image.Rect(188, 32, 252, 160), 7: image.Rect(188, 240, 252, 368), 8: image.Rect(48, 240, 112, 368),
	} {
		name, size := fmt.Sprintf("photo%d.jpg", orientation), image.Pt(400, 300)
		if orientation >= 5 {
			size = image.Pt(300, 400)
		}
		tab.Paste(name, orientedJPEG(t, withTarget(400, 300, image.Rect(32, 48, 160, 112)), orientation))
		tab.StartsPointing(name).Drags(shown.Min.X, shown.Min.Y, shown.Max.X, shown.Max.Y).SendsBoxes().Click("Remove " + name)
		w.ModelGotMarks(size.X, size.Y, name, "as stored: x 32, y 48, width 128, height 64").Frames(shown.Min.X, shown.Min.Y, shown.Dx(), shown.Dy())
	}
}

// failRequests makes the page's requests fail while their path matches window.refused, and loses the responses
// to those that match window.lost.
const failRequests = `((plainFetch) => (window.fetch = async (path, init) => {
	if (window.refused?.test(path)) throw new TypeError("refused");
	const response = await plainFetch(path, init);
	if (window.lost?.test(path)) throw new TypeError("lost");
	return response;
}, true))(fetch)`

func TestBoxesAreNeitherLostNorSentTwiceWhenRequestsFail(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.DeliverBytes(id, "chart.png", quickPNG(t, withTarget(600, 400, image.Rect(100, 80, 300, 200))))
	tab := w.OpenCompanion().Screen(1100, "light").Has(failRequests, "true").StartsPointing("chart.png").Drags(100, 80, 300, 200).Type("first")

	for _, route := range []string{"uploads", "messages"} {
		tab.Has("refused = /"+route+"/", "/"+route+"/").FailsToSendBoxes().HasBoxes("100 80 200 120 first")
	}
	eventually(t, func() string { return strings.Join(stagedUploads(w), " ") })
	tab.Has("(refused = null, lost = /messages/)", "/messages/").FailsToSendBoxes()
	tab.Drags(400, 80, 500, 200).Type("second").FailsToSendBoxes()

	tab.Reload().StartsPointing("chart.png").HasBoxes("400 80 100 120 second").Has(loseOneReceipt, "true").SendsBoxes()
	w.ModelGotMarks(600, 400, "1. second")
	prompts := w.Prompts(id)
	equal(t, "the times that each note was sent", [2]int{strings.Count(prompts, "first"), strings.Count(prompts, "second")}, [2]int{1, 1})
}

func TestBoxesOnAnSVGHaveCoordinatesInItsUnits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	// Each file shows its target at the same pixels.
	files := []struct{ name, root, target, units string }{
		{"points.svg", `width="450pt" height="300pt" viewBox="0 0 450 300"`, `x="90" y="60" width="180" height="90"`, "x 90, y 60, width 180, height 90"},
		{"scalable.svg", `viewBox="-1 -1 3.6 2.4"`, `x="-0.4" y="-0.6" width="1.2" height="0.6"`, "x -0.4, y -0.6, width 1.2, height 0.6"},
		{"centred.svg", `width="600" height="400" viewBox="0 0 100 100"`, `x="5" y="20" width="60" height="30"`, "x 5, y 20, width 60, height 30"},
		{"sizeless.svg", ``, `x="120" y="80" width="240" height="120"`, "x 120, y 80, width 240, height 120"},
	}
	for _, f := range files {
		const svg = `<?xml version="1.0"?><!-- <svg viewBox="0 0 1 1"> --><svg xmlns="http://www.w3.org/2000/svg" %s><rect %s style="fill: blue"/></svg>`
		w.DeliverBytes(id, f.name, fmt.Appendf(nil, svg, f.root, f.target))
	}
	tab := w.OpenCompanion().Screen(1200, "light")
	for _, f := range files {
		tab.StartsPointing(f.name)
		size := decode[[2]int](t, tab.Value(`((image) => JSON.stringify([image.naturalWidth, image.naturalHeight]))(document.querySelector(".zoom img"))`))
		tab.Drags(120, 80, 360, 200).SendsBoxes()
		w.ModelGotMarks(size[0], size[1], f.name, "marked image: x 120, y 80, width 240, height 120\n   SVG units: "+f.units+"\n").Frames(120, 80, 240, 120)
	}
}

func TestEachVersionOfAnImageHasItsOwnBoxes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.DeliverBytes(id, "icon.png", quickPNG(t, withTarget(32, 32, image.Rect(8, 8, 16, 16))))
	link := w.Start("companion", "--no-open").Line()
	tab := openPage(t, link).Screen(1100, "light").Click("Gallery").StartsPointing("icon.png").Drags(8, 8, 16, 16).Type("blurred" + kb.Escape)
	tab.Paste("icon.png", quickPNG(t, withTarget(32, 32, image.Rect(9, 8, 17, 16)))).Previews("32")
	tab.PressShift(kb.Tab).PressShift(kb.Tab).Type(kb.Enter).Focused("Add box").HasBoxes().Type(kb.Escape)

	tab.StartsPointing("icon.png").HasBoxes("8 8 8 8 blurred")
	tab.NewTab(link).StartsPointing("icon.png").HasBoxes("8 8 8 8 blurred").SendsBoxes()
	tab.Front().HasBoxes()
	w.ModelGotMarks(416, 416, "marked image: x 104, y 104, width 104, height 104\n   original: x 8, y 8, width 8, height 8").Frames(104, 104, 104, 104)
}
