//go:build unix

package e2e

import (
	"bytes"
	byteorder "encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
)

// OpenCompanion starts a stand-alone companion, and opens its page.
func (w *world) OpenCompanion() *page {
	w.t.Helper()
	return openPage(w.t, w.Start("companion", "--no-open").Line())
}

// Downloads clicks a file's download, and requires these bytes to be saved.
func (p *page) Downloads(name string, want []byte) *page {
	p.t.Helper()
	folder := p.t.TempDir()
	p.command("Page.setDownloadBehavior", args{"behavior": "allow", "downloadPath": folder}).Click("Download " + name)
	eventually(p.t, func() string {
		if saved, err := os.ReadFile(filepath.Join(folder, name)); string(saved) != string(want) {
			return fmt.Sprintf("%s has %d bytes, not %d (%v)", name, len(saved), len(want), err)
		}
		return ""
	})
	return p
}

func TestThePageDecodesNineTypesAfterARestartWithTheFilesDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	names := []string{"plain.png", "gray.jpg", "animated.gif", "still.webp", "id3.mp3", "24bit.wav", "vorbis.ogg", "index-last.mp4", "video.webm"}
	term := w.StartTUI()
	for _, name := range names {
		w.Write(name, contentOf(t, filepath.Join("../media/testdata", name)))
		w.Run("send", "--deliver", "--attach", name)
	}
	damaged := []byte("RIFF\x24\x00\x00\x00WAVEfmt not really a sound")
	w.Write("damaged.wav", damaged)
	w.Run("send", "--deliver", "--attach", "damaged.wav")
	term.Sees("damaged.wav").Quit()
	check(t, os.RemoveAll(w.dir))
	check(t, os.Mkdir(w.dir, 0o755))

	tab := w.OpenCompanion().Sees("cannot decode").Downloads("damaged.wav", damaged)
	for _, name := range names {
		figure := fmt.Sprintf(`document.querySelector("figure[data-name='%s']")`, name)
		tab.Has(`(`+figure+`.scrollIntoView(), ((m) => m.naturalWidth > 0 || m.readyState > 0 && m.paused)(`+figure+`.querySelector("img, audio, video")))`, "true")
	}
	tab.Has(`((video) => video.seekable.end(0) === video.duration)(document.querySelector("figure.video video"))`, "true")
}

// silence is a WAV file of about this size.
func silence(size uint32) []byte {
	wav := append(byteorder.LittleEndian.AppendUint32([]byte("RIFF"), 36+size), "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x44\xac\x00\x00\x88\x58\x01\x00\x02\x00\x10\x00data"...)
	return append(byteorder.LittleEndian.AppendUint32(wav, size), make([]byte, size)...)
}

// meterMedia counts the page's object URLs, and holds its fetches of files until `proceed()`.
const meterMedia = `(() => {
	const { createObjectURL, revokeObjectURL } = URL, plainFetch = fetch, gate = new Promise((resolve) => (window.proceed = resolve));
	Object.assign(window, { held: new Map(), most: 0, fetches: 0 });
	URL.createObjectURL = (blob) => {
		const url = createObjectURL(blob);
		most = Math.max(most, [...held.set(url, blob.size).values()].reduce((a, b) => a + b));
		return url;
	};
	URL.revokeObjectURL = (url) => (held.delete(url), revokeObjectURL(url));
	window.fetch = async (path, init) => (path.includes("/assets/") && (fetches++, await gate), plainFetch(path, init));
	return true;
})()`

func TestThePageLoadsLargeFilesOnDemandWithinItsBudgets(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Write("long.wav", silence(16<<20))
	for range 4 {
		w.Run("send", "--deliver", "--attach", "long.wav")
	}

	tab := w.OpenCompanion().Counts(".placeholder button", 4).Has(meterMedia, "true")
	for range 4 {
		tab.Click("Load 16 MiB")
	}
	tab.Has("fetches", "2").Value("proceed()")
	tab.Has("fetches", "4").Lacks("Loading").Counts("audio", 3).Sees("Load 16 MiB").Has("most >> 20", "48")
	tab.Click("New session").Sees("Nothing here yet").Has("held.size", "0")
}

func TestThePageZoomsAndComparesImages(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.DeliverPicture(id, "old.png", 100)
	w.DeliverPicture(id, "other.png", 150)
	const zoomed, compared = `document.querySelector(".zoom img").width`, `[...document.querySelectorAll(".pair img")].map((image) => image.naturalWidth).join(" ")`

	tab := w.OpenCompanion().Click("Zoom old.png").Has(zoomed, "100")
	tab.Type("+").Has(zoomed, "200").Click("Fit").Has(zoomed, "100").Type(kb.Escape).Focused("Zoom old.png")

	tab.Click("Gallery").Counts("#gallery figure", 2)
	w.DeliverPicture(id, "new.png", 200)
	tab.Click("Compare new.png").Click("Compare old.png").Sees("Before", "After").Has(compared, "100 200")
	tab.Has(`new Set([...document.querySelectorAll(".pair img")].map((image) => image.y)).size`, "1")
	tab.Click("Compare other.png").Has(compared, "100 150")
	tab.Type(kb.Escape).Focused("Gallery").DecodesImages("100 150 200")
}

func TestThePageSaysThatAnImageWithDamagedPixelsCannotBeDecoded(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.DeliverPicture(id, "whole.png", 11)
	whole := picture(300)
	pixels := bytes.Index(whole, []byte("IDAT")) + len("IDAT")
	garbled := slices.Concat(whole[:pixels], bytes.Repeat([]byte{0xff}, 8), whole[pixels+8:])
	for name, data := range map[string][]byte{"garbled.png": garbled, "cut.png": whole[:pixels+2]} {
		w.Write(name, data)
		w.Run("send", "--deliver", "--session", id, "--attach", name)
	}
	w.OpenCompanion().Has(`document.body.innerText.match(/cannot decode/g).length`, "2").DecodesImages("11").Downloads("garbled.png", garbled)
}
