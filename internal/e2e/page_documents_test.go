//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/store"
)

// salesTable is a table of so many rows, as a German spreadsheet saves it. Its amounts fall from row to row.
func salesTable(rows int) []byte {
	text := []byte("\uFEFFitem;amount;note\r\n")
	for i := range rows {
		text = fmt.Appendf(text, "item-%d;%d,5;\"<b>two</b>\nlines\"\r\n", i+1, rows-i)
	}
	return text
}

func TestALongTableIsPagedSortedAndSearched(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("channel_send", args{"channel": transcript.WebChannel, "attachments": []string{"sales.csv"}}).Says("Sent."))
	w.Write("sales.csv", salesTable(100_000))
	// The terminal owns the session, so the companion reads the file through its socket.
	w.StartTUI("--yes").Submit("show the sales").Sees("sales.csv", "text/csv", "Sent.")

	const firstRow = `[...document.querySelector(".sheet tbody tr").cells].map((cell) => cell.textContent).join("|")`
	row := func(item, amount int) string { return fmt.Sprintf("item-%d|%d,5|<b>two</b>\nlines", item, amount) }
	tab := w.OpenCompanion().WithAxe().Sees("Rows 1–100 of 100,000").Has(firstRow, row(1, 100_000)).Counts(".sheet tbody tr", 100).Counts(".sheet b", 0)
	tab.Click("Last page").Sees("Rows 99,901–100,000").Focused("Last page").Click("Previous page").Has(firstRow, row(99_801, 200))
	tab.Click("amount").Has(firstRow, row(100_000, 1)).Sees("Rows 1–100").Counts(`th[aria-sort="ascending"]`, 1)
	tab.Click("Search sales.csv").Type("ITEM-9999").Sees("11 rows, filtered from 100,000").Has(firstRow, row(99_999, 2))
	tab.Click("amount").Has(firstRow, row(9_999, 90_002)).Focused("amount").IsAccessible("a sorted table")
	tab.Click("Search sales.csv").Type(kb.End+"x").Sees("0 rows").Counts(".sheet tbody tr", 0)
}

func TestTextJSONAndMarkdownAreShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Write("notes.md", []byte("# Plan\n\nA *bold* step <img src=x>\n"))
	w.Write("data.json", []byte(`{"id":12345678901234567890}`))
	w.Write("fix.patch", []byte("--- a\n+++ b\n@@ -1 +1 @@\n-old\n+new\n"+strings.Repeat(" same\n", 1000)+"+the end\n"))
	w.Run("send", "--deliver", "--attach", "notes.md", "--attach", "data.json", "--attach", "fix.patch")

	tab := w.OpenCompanion().WithAxe().Sees("A bold step <img src=x>", `"id": 12345678901234567890`, "Lines 1–1,000 of 1,006").Counts(".listing .added", 1)
	tab.Click("Next page").Sees("+the end").Lacks("-old").IsAccessible("documents")
	tab.Click("Source").Sees("A *bold* step")
}

func TestADocumentsPagesAreRefusedWithItsSession(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Write("sales.csv", salesTable(3))
	w.Write("page.html", []byte("<p>hi"))
	id := w.Run("send", "--deliver", "--json", "--attach", "sales.csv", "--attach", "page.html").Result().SessionID
	files := only[transcript.Delivery](w.Journal(id))[0].Files
	owner, documents := newAPI(t, w.Start("companion", "--no-open").Line()), "/api/sessions/"+id+"/documents/"
	for path, want := range map[string]int{
		files[0].ID + "?page=99&sort=99": http.StatusOK, files[0].ID + "?page=-1": http.StatusBadRequest,
		files[1].ID: http.StatusUnsupportedMediaType, "nosuch": http.StatusNotFound,
	} {
		equal(t, "the status of "+path, owner.Status("GET", documents+path, ""), want)
	}
	w.Run("sessions", "trash", id)
	equal(t, "the status in the trash", owner.Status("GET", documents+files[0].ID, ""), http.StatusNotFound)
}

func TestADocumentStaysWholeThroughBackupImportAndSalvage(t *testing.T) {
	t.Parallel()
	w, table := newWorld(t, model.Script{}), salesTable(20_000)
	w.Write("sales.csv", table)
	id := w.Run("send", "--deliver", "--json", "the caption", "--attach", "sales.csv").Result().SessionID
	w.Run("send", "--deliver", "a record that stays readable")
	backup := filepath.Join(t.TempDir(), "backup.db")
	w.Run("sessions", "backup", id, backup)

	holdsTable := func(w *world, id string) {
		t.Helper()
		w.Run("sessions", "show", id).Prints("sales.csv (text/csv")
		var fileID string
		for _, delivery := range only[transcript.Delivery](w.Journal(id)) {
			if len(delivery.Files) > 0 {
				fileID = delivery.Files[0].ID
			}
		}
		s, err := store.New(w.home, w.dir).Open(id)
		check(t, err)
		defer s.Close()
		file, err := s.File(fileID)
		check(t, err)
		equal(t, "whether the bytes are the same", string(file.Data) == string(table), true)
	}
	other := newWorld(t, model.Script{})
	holdsTable(other, other.Run("sessions", "import", backup).Line())

	paths, _ := filepath.Glob(filepath.Join(w.home, "sessions", "*", id+".db"))
	spoil(t, paths[0], flipping(`"text":"the caption`))
	holdsTable(w, w.Run("sessions", "salvage", id).Line())
}

func TestStdinIsAnAttachmentOrTheTextButNotBoth(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.Write("data.json", []byte(`{"a": 1}`))
	stdin, err := os.Open(filepath.Join(w.dir, "data.json"))
	check(t, err)
	defer stdin.Close()
	command := w.Command("send", "--deliver", "--json", "Data", "--attach", "/dev/stdin")
	command.Stdin = stdin
	id := start(t, command).Exits(0).Result().SessionID
	mentions(t, w.Run("send", "--deliver", "data.json").Stderr.String(), "put --attach before it")
	w.Start("send", "--deliver", "--attach", "./data.json", "data.json").Exits(2)

	deliveries := only[transcript.Delivery](w.Journal(id))
	equal(t, "the text", deliveries[0].Text, "Data")
	equal(t, "the type", deliveries[0].Files[0].MediaType, "application/json")
	equal(t, "a caption that names a document", deliveries[1].Text, "data.json")
}
