//go:build linux

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"agent/internal/e2e/ratio"
	"agent/internal/media"
	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/internal/wire"
	"agent/store"
)

// BenchmarkResume compares `agent -c` on 10,000 entries and 500 MiB of media with the
// same on an empty session, until the last reply is on the screen and typing echoes.
func BenchmarkResume(b *testing.B) {
	empty, long := newWorld(b, model.Script{}), newWorld(b, model.Script{})
	_, err := store.New(empty.home, empty.dir).Create(false)
	check(b, err)
	long.writeLongSession()

	letter, peak := '一', map[*world]float64{}
	resume := func(w *world, shown rune) func() time.Duration {
		return func() time.Duration {
			letter++ // the draft has the ones before
			command := w.Command("-c")
			command.Env = append([]string{"TERM=xterm-256color"}, command.Env...)
			began := time.Now()
			term := startOnPTY(b, command)
			defer term.Close()
			term.Await(shown, func() {})
			term.Type(string(letter))
			term.Await(letter, func() {})
			took := time.Since(began)
			peak[w] = max(peak[w], treeMiB(term.Pid()))
			check(b, term.command.Process.Signal(syscall.SIGTERM))
			waitUntilGone(b, term.Pid())
			return took
		}
	}
	ratio.Report(b, resume(empty, '›'), resume(long, lastLetter))
	b.ReportMetric(peak[empty], "base-MiB")
	b.ReportMetric(peak[long], "scaled-MiB")
	b.ReportMetric(peak[long]/peak[empty], "memory-ratio")
}

// writeLongSession makes 2,500 turns of four entries. The last 25 each follow a
// delivery of 20 MiB, and the others are committed in memory, where a sync is free.
func (w *world) writeLongSession() {
	memory, err := os.MkdirTemp("/dev/shm", "agent-")
	check(w.t, err)
	defer os.RemoveAll(memory)
	id, err := store.New(memory, w.dir).Create(false)
	check(w.t, err)
	extend := func(home string, turns int, files ...media.File) {
		journal, err := store.New(home, w.dir).Open(id)
		check(w.t, err)
		for range turns {
			if len(files) > 0 {
				_, err := journal.Deliver(transcript.Delivery{Channel: transcript.WebChannel, Origin: transcript.Origin{Kind: transcript.ByScript}}, files)
				check(w.t, err)
			}
			appendTurn(w.t, journal)
		}
		check(w.t, journal.Close())
	}
	extend(memory, 2475)
	check(w.t, os.CopyFS(w.home, os.DirFS(memory)))
	extend(w.home, 25, media.File{Name: "plot.png", Type: "image/png", Data: append(picture(20), make([]byte, 20<<20-len(picture(20)))...)})
}

func appendTurn(t testing.TB, journal *store.Session) {
	add := func(body transcript.Body) uint64 {
		e, err := journal.Append(body)
		check(t, err)
		return e.Seq
	}
	add(transcript.User{ID: transcript.NewID(), Text: "Why does the parser stop at the first name?"})
	call := transcript.Anchor{Seq: add(transcript.Assistant{
		Text: "I will read it.", Calls: []transcript.Call{{ID: "c", Name: "read", Arguments: json.RawMessage(`{"path":"parser.go"}`)}},
	})}
	add(transcript.ToolStart{Anchor: call, Tool: "read"})
	add(transcript.ToolResult{Anchor: call, Tool: "read", State: transcript.CallOK, Text: strings.Repeat("\tnames = append(names, next(input))\n", 50)})
	reply := strings.Repeat("The **parser** hands each `token` to the checker, which keeps the names in scope. ", 4) + string(lastLetter)
	add(transcript.Assistant{Text: reply})
	add(transcript.Result{Status: transcript.Completed, SessionID: journal.ID(), Text: reply})
}

// BenchmarkTabs compares the time from sending a delivery until 50 tabs have it, beside
// five that have stopped reading, with the same without those.
func BenchmarkTabs(b *testing.B) {
	ratio.Report(b, tabs(b, 0), tabs(b, 5))
}

func tabs(b *testing.B, stalled int) func() time.Duration {
	w := newWorld(b, model.Hangs("Working.")) // so that the companion keeps the session
	owner := newAPI(b, w.Start("companion", "--no-open").Line())
	session := owner.newSessionPath()
	owner.Gives("message_id", "POST", session+"/messages", `{"text":"go","client_message_id":"k"}`)
	info, err := store.New(w.home, w.dir).Info(filepath.Base(session))
	check(b, err)
	deliver := func(text string) {
		var receipt transcript.Event
		check(b, wire.Client(info.Owner.Socket).Call(b.Context(), http.MethodPost, "/peer/sessions/"+info.ID+"/deliveries", wire.Parcel{Text: text}, &receipt))
	}
	open := func(n int) (streams []*bufio.Reader) {
		for range n {
			response := owner.Open("GET", session+"/events?view=entries&tail=1", "")
			b.Cleanup(func() { _ = response.Body.Close() })
			streams = append(streams, bufio.NewReader(response.Body))
			readUntil(b, streams[len(streams)-1], "backlog_done")
		}
		return streams
	}

	// As frames these are 12 MB, which is more than a socket's buffers hold. One tab
	// reads them, so that the others have been offered them too.
	pacer := open(1 + stalled)[0]
	for range 12 {
		deliver(strings.Repeat("&", 100_000))
	}
	deliver("Flooded.")
	readUntil(b, pacer, "Flooded.")

	reading, sent := append(open(49), pacer), 0
	return func() time.Duration {
		sent++
		text := fmt.Sprintf("Delivery %d.", sent)
		return ratio.Time(func() {
			deliver(text)
			for _, stream := range reading {
				readUntil(b, stream, text)
			}
		})
	}
}

func readUntil(t testing.TB, stream *bufio.Reader, text string) {
	for line := ""; !strings.Contains(line, text); {
		var err error
		line, err = stream.ReadString('\n')
		check(t, err)
	}
}
