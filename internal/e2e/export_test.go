//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// exportFolder is what the workspace holds at its top, hidden files too.
func (w *world) exportFolder() string {
	w.t.Helper()
	entries, err := os.ReadDir(w.dir)
	check(w.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func TestAnHTMLExportShowsTheSessionAndItsMediaByItself(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror="document.title='ran'">`
	w := newWorld(t, model.Calls("read", args{"path": "seen.png"}).
		Calls("edit", args{"path": "a.txt", "old_string": "old", "new_string": markup}).
		Says("Done: "+markup+" ![remote](http://127.0.0.1/p.png)\n\n```go\nreturn nil\n```"))
	w.Write("seen.png", picture(11))
	w.Write("a.txt", []byte("old\n"))
	id := w.Run("send", "--json", "--yes", "look at "+markup).Result().SessionID
	w.DeliverPicture(id, `"><b>.png`, 22)
	samples, err := filepath.Abs("../media/testdata")
	check(t, err)
	w.Run("send", "--deliver", "--session", id, "--attach", samples+"/opus.ogg", "--attach", samples+"/video.webm")
	check(t, os.Remove(filepath.Join(w.dir, "seen.png")))

	name := w.Run("sessions", "export", id).Line()
	equal(t, "the path", name, "agent-"+id+".html")
	path := filepath.Join(w.dir, name)
	equal(t, "stdout's being the file", w.Run("sessions", "export", id, "-o", "-").Stdout.String() == string(contentOf(t, path)), true)

	tab := openPage(t, "file://"+path).DecodesImages("11 22").
		Sees("look at "+markup, "+"+markup, "Done: "+markup, `"><b>.png`, "From a script").
		Has(`[...document.querySelectorAll("audio, video")].map((p) => p.duration > 0 && p.paused)`, "true,true").
		Has(`[...document.querySelectorAll("a[download]")].map((a) => a.download)`, "seen.png,b.png,opus.ogg,video.webm").
		Has(`[...document.querySelectorAll("figure:has(img)")].every((f) => f.querySelector("a").href === f.querySelector("img").src)`, "true").
		Has(`document.images[0].checkVisibility()`, "true").
		Has(`document.querySelectorAll("script, [style], :not(figure *):is(img, b)").length`, "0").
		Has(`getComputedStyle(document.querySelector(".hl-keyword")).color !== getComputedStyle(document.body).color`, "true")

	// The policy refuses a fetch, and that is the page's only fault.
	tab.Has(`new Image().src = "a.txt"`, "a.txt").Has("window.faults", "img-src file").Has("window.faults.length = 0", "0")
}

func TestAMarkdownExportHasItsFilesBesideIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello <b>")
	w.DeliverPicture(id, "plot.png", 11)
	w.DeliverPicture(id, "plot.png", 22)
	w.Write("out/other.txt", nil)

	for _, flags := range [][]string{{"--format", "md"}, {"-o", "out/my review (1).md"}} {
		path := filepath.Join(w.dir, w.Run(append([]string{"sessions", "export", id}, flags...)...).Line())
		document := string(contentOf(t, path))
		requireInOrder(t, document, "## From a script", "hello &lt;b>", "## Agent", "re: hello &lt;b>")
		images := regexp.MustCompile(`!\[plot.png\]\((\S+)\)`).FindAllStringSubmatch(document, -1)
		equal(t, "the number of images", len(images), 2)
		for i, image := range images {
			target, err := url.PathUnescape(image[1])
			check(t, err)
			equal(t, target+"'s being the picture", bytes.Equal(contentOf(t, filepath.Join(filepath.Dir(path), target)), picture(11*(i+1))), true)
		}
	}
	equal(t, "the workspace", w.exportFolder(), fmt.Sprintf("agent-%s-files agent-%[1]s.md out plot.png", id))
}

func TestAnExportReplacesNothingUnlessForced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	w.DeliverPicture(id, "plot.png", 11)
	w.Write("mine.html", []byte("mine"))
	w.Write("notes-files/mine.txt", []byte("mine"))
	before := w.exportFolder()
	export := func(flags ...string) *process {
		return w.Start(append([]string{"sessions", "export", id}, flags...)...)
	}

	export("-o", "mine.html").Exits(2).Prints("mine.html exists", "--force")
	export("-o", "notes.md").Exits(2).Prints("notes-files exists")
	export("-o", "notes-files", "--force").Exits(2).Prints("not a plain file")
	export("-o", "nowhere/a.html").Exits(1).Prints("cannot write in nowhere")
	export("--format", "pdf").Exits(2).Prints("html or md")
	export("--format", "md", "-o", "-").Exits(2).Prints("needs a folder")
	w.Run("sessions", "trash", id)
	export().Exits(1).Prints("in the trash")
	w.Run("sessions", "restore", id)
	equal(t, "the workspace", w.exportFolder(), before)
	equal(t, "the user's file", string(contentOf(t, filepath.Join(w.dir, "mine.html"))), "mine")

	export("-o", "mine.html", "--force").Exits(0)
	export("-o", "notes.md", "--force").Exits(0)
	requireInOrder(t, string(contentOf(t, filepath.Join(w.dir, "mine.html"))), "re: hello", "</html>")
	equal(t, "the user's other file", string(contentOf(t, filepath.Join(w.dir, "notes-files/mine.txt"))), "mine")
	equal(t, "the picture", string(contentOf(t, filepath.Join(w.dir, "notes-files/plot.png"))), string(picture(11)))
}

func TestALiveSessionIsExportedAsItIsShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("An old reply.").Says("The gist.").Hangs("So far"))
	term := w.StartTUI("begin").SeesIdle("An old reply.")
	id := w.Sessions()[0]
	w.DeliverPicture(id, "early.png", 11)
	term.Submit("/compact").Sees("Compacted.")
	term.Submit("more").Sees("So far")

	page := w.Run("sessions", "export", id, "-o", "-").Stdout.String()
	requireInOrder(t, page, transcript.EarlierDeliveries, "early.png", "was compacted", "The gist.", "So far", "had not ended")
	equal(t, "the old reply's being there", strings.Contains(page, "An old reply."), false)
	requireInOrder(t, w.Run("sessions", "export", id, "-o", "-", "--all").Stdout.String(), "An old reply.", "early.png", "So far")
}
