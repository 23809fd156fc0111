//go:build unix

package e2e

import (
	"bytes"
	byteorder "encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent/internal/media"
	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
	"agent/store"
)

// spoil changes a file in place, and returns its new content.
func spoil(t testing.TB, path string, change func([]byte) []byte) []byte {
	t.Helper()
	data := change(contentOf(t, path))
	check(t, os.WriteFile(path, data, 0o600))
	return data
}

// flipping flips a bit in every copy of text, since a bbolt file keeps stale pages.
func flipping(text string) func([]byte) []byte {
	flipped := []byte(text)
	flipped[len(flipped)-1] ^= 1
	return func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(text), flipped) }
}

func requireAbsent(t testing.TB, all string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(all, text) {
			t.Fatalf("%q is in:\n%s", text, all)
		}
	}
}

// eventfulSession has a record of every type, pictures, a queue and a draft. It
// returns the session's ID and the number of its records.
func (w *world) eventfulSession() (string, uint64) {
	w.t.Helper()
	st := store.New(w.home, w.dir)
	id, err := st.Create(false)
	check(w.t, err)
	s, err := st.Open(id)
	check(w.t, err)
	add := func(actor string, bodies ...transcript.Body) (last uint64) {
		for _, body := range bodies {
			e, err := s.AppendAs(actor, body)
			check(w.t, err)
			last = e.Seq
		}
		return last
	}
	calls := func(actor, name, arguments string) transcript.Anchor {
		call := transcript.Call{ID: transcript.NewID(), Name: name, Arguments: []byte(arguments)}
		anchor := transcript.Anchor{Seq: add(actor, transcript.Assistant{Calls: []transcript.Call{call}})}
		add(actor, transcript.ToolStart{Anchor: anchor, Tool: name})
		return anchor
	}
	answers := func(actor, name string, anchor transcript.Anchor, text string) {
		add(actor, transcript.ToolResult{Anchor: anchor, Tool: name, State: transcript.CallOK, Text: text})
	}
	ends := func(id, text string) uint64 {
		return add("", transcript.Assistant{Text: text}, transcript.Result{Status: transcript.Completed, MessageID: id})
	}

	add("", transcript.User{ID: "a", Text: "the opening"})
	add("", transcript.Compaction{Summary: "the summary", Through: ends("a", "reply a")})
	undone := add("", transcript.User{ID: "b", Text: "the undone prompt"})
	ends("b", "reply b")
	add("", transcript.Rewind{To: undone, Conversation: true}, transcript.Setting{Effort: "low"}, transcript.User{ID: "c", Text: "prompt c"})
	task := calls("", "task", `{"name":"scout","prompt":"look around"}`)
	add("scout", transcript.Task{Anchor: task, Name: "scout", Prompt: "look around"})
	answers("scout", "glob", calls("scout", "glob", `{"pattern":"*"}`), "the listing")
	add("scout", transcript.Assistant{Text: "the scout's report"})
	answers("", "task", task, "the report")
	steer, next := transcript.Queued{ID: "s", Text: "the steer"}, transcript.Queued{ID: "d", Text: "prompt d"}
	add("", steer, transcript.Steer(steer), next, transcript.Queued{ID: "w", Text: "never mind"}, transcript.Withdrawn{ID: "w"})
	ends("c", "reply c")
	add("", transcript.User(next))
	send := calls("", "channel_send", `{}`)
	add("", transcript.Approval{ID: "p", Anchor: send, Tool: "channel_send"},
		transcript.Decision{ID: "p", Choice: transcript.AllowSession, Grants: []string{"shell"}}, transcript.Revoked{Rule: "shell"})
	_, err = s.Deliver(transcript.Delivery{Channel: transcript.WebChannel, Origin: transcript.Origin{Kind: transcript.ByModel}, Anchor: send},
		[]media.File{{Name: "plot.png", Type: "image/png", Data: picture(10)}})
	check(w.t, err)
	answers("", "channel_send", send, "delivered")
	ask := calls("", "ask_user", `{"question":"Which?"}`)
	head := add("", transcript.Question{ID: "q", Anchor: ask, Question: "Which?"}, transcript.Answer{ID: "q", Answer: []byte(`"this one"`)},
		transcript.Queued{ID: "e", Text: "still waiting"}, transcript.Notice{Text: "the last notice"})
	draftFile := store.NewBlob(media.File{Name: "draft.png", Type: "image/png", Data: picture(11)})
	check(w.t, s.SetAttached([]transcript.File{draftFile.File}, draftFile))
	s.SaveDraft("the unsent draft")
	check(w.t, s.Close())
	return id, head
}

// salvaged is what a new session holds, with its first turn run.
type salvaged struct {
	id, report, shown, draft string
	queue, attached          []string
	grants                   []string
}

// Salvage requires that the original stays as it is, and that the new session is sound
// and gives a request that the model's server accepts.
func (w *world) Salvage(argument, path string) salvaged {
	w.t.Helper()
	before := contentOf(w.t, path)
	p := w.Run("sessions", "salvage", argument)
	got := salvaged{id: p.Line(), report: p.Stderr.String()}
	equal(w.t, "stdout", p.Stdout.String(), got.id+"\n")
	equal(w.t, "that the original is as it was", bytes.Equal(contentOf(w.t, path), before), true)
	check(w.t, store.Check(w.SessionFile(got.id)))
	result := w.Run("send", "-c", "--json", "go on").Result()
	equal(w.t, "the session that -c continues", result.SessionID, got.id)
	got.shown = w.Run("sessions", "show", got.id, "--all").Stdout.String()
	requireAbsent(w.t, got.shown, "(running)", "(pending)", "(waiting)")
	got.shown += w.Run("sessions", "show", got.id, "--all", "--json").Stdout.String() // which has the calls' results too

	s, err := store.New(w.home, w.dir).Open(got.id)
	check(w.t, err)
	defer s.Close()
	got.draft = s.Draft()
	got.queue, err = s.QueueIDs()
	check(w.t, err)
	got.grants, err = s.Grants()
	check(w.t, err)
	for _, file := range s.Attached() {
		got.attached = append(got.attached, file.Name)
	}
	return got
}

func TestEveryReportOfDamagePointsToSalvage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.SessionToDamage()
	path, advice := w.SessionFile(id), "agent sessions salvage "+id
	sound := contentOf(t, path)
	stat, err := os.Stat(path)
	check(t, err)
	spoil(t, path, flipping("re: hello"))
	check(t, os.Chtimes(path, stat.ModTime(), stat.ModTime())) // a failing disk changes no time

	w.Run("sessions", "list").Prints("hello", "damaged", advice)
	w.Run("sessions", "list", "--json").Prints(`"damage":`, advice)
	for _, command := range [][]string{{"sessions", "show", id}, {"sessions", "export", id}, {"sessions", "backup", id, "b"}, {"send", "-c", "more"}, {"doctor"}} {
		w.Start(command...).Exits(1).Prints(advice)
	}
	w.InTerminal("-c").Sees(advice, "[exit 1]")

	check(t, os.WriteFile(path, sound, 0o600))
	requireAbsent(t, w.Run("sessions", "list").Stdout.String(), "damaged")
	spoil(t, path, flipping("IHDR"))
	w.Run("sessions", "list").Prints(advice)
}

func TestSalvageLosesOnlyTheRecordWithTheFlippedBit(t *testing.T) {
	t.Parallel()
	source := newWorld(t, parrot)
	id, head := source.eventfulSession()
	whole := contentOf(t, source.SessionFile(id))
	texts := []string{
		"the opening", "reply a", "the undone prompt", "reply b", "prompt c", "look around", "the listing", "the scout's report",
		"the steer", "reply c", "prompt d", "plot.png", "this one", "the last notice",
	}
	for seq := uint64(1); seq <= head; seq++ {
		t.Run(fmt.Sprint(seq), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, parrot)
			mark := fmt.Sprintf(`"seq":%d,"time`, seq)
			var record json.RawMessage
			before, _, _ := bytes.Cut(whole, []byte(mark))
			start := bytes.LastIndex(before, []byte(`{"v":1`))
			check(t, json.NewDecoder(bytes.NewReader(whole[start:])).Decode(&record))
			w.Write("backup", flipping(mark)(whole))

			got := w.Salvage("backup", filepath.Join(w.dir, "backup"))
			requireInOrder(t, got.report, fmt.Sprintf("%d of %d records", head-1, head), fmt.Sprintf("Lost: record %d (", seq))
			for _, text := range texts {
				if !bytes.Contains(record, []byte(text)) || text == "plot.png" || text == "prompt d" || text == "the steer" {
					requireInOrder(t, got.shown, text)
				}
			}
			if !bytes.Contains(record, []byte("still waiting")) {
				equal(t, "the queue", strings.Join(got.queue, " "), "e")
			}
			equal(t, "the draft", got.draft+" "+strings.Join(got.attached, " "), "the unsent draft draft.png")
			equal(t, "the number of rules granted", len(got.grants), 0)
		})
	}
}

func TestSalvageKeepsAllElseWhenAnotherPartIsDamaged(t *testing.T) {
	t.Parallel()
	page := os.Getpagesize()
	for name, c := range map[string]struct {
		change func([]byte) []byte
		says   string
	}{
		"description": {flipping(`"workspace`), "Nothing was lost"},
		"index":       {flipping("compaction\x00"), "Nothing was lost"},
		"draft":       {flipping("the unsent"), "Lost: the unsent draft"},
		"picture":     {flipping(string(picture(10))), `Lost: the file "plot.png"`},
		"both heads":  {func(data []byte) []byte { clear(data[:2*page]); return data }, "may be"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, parrot)
			id, head := w.eventfulSession()
			spoil(t, w.SessionFile(id), c.change)
			w.Start("doctor").Exits(1).Prints("agent sessions salvage " + id)

			got := w.Salvage(id, w.SessionFile(id))
			requireInOrder(t, got.report, fmt.Sprintf("%d of %[1]d records", head), c.says)
			requireInOrder(t, got.shown, "the opening", "the scout's report", "plot.png", "still waiting")
			if name != "draft" && name != "both heads" {
				equal(t, "the draft", got.draft, "the unsent draft")
			}
			w.Run("sessions", "export", got.id)
		})
	}
}

func TestSalvageTakesWhatACutBackupStillHolds(t *testing.T) {
	t.Parallel()
	whole := model.Step{Text: hugeText, Deltas: 1} // A short part of it could be saved in any free page, and move the cut.
	w := newWorld(t, model.Says("the first reply").Says(strings.Repeat("long ", 4000)).Then(whole).Answers(parrots))
	id := w.NewSession("the first prompt")
	w.Run("send", "-c", "second")
	w.Run("send", "-c", "--json", "third")
	w.Run("sessions", "backup", id, "backup")
	path := filepath.Join(w.dir, "backup")
	spoil(t, path, func(data []byte) []byte { return data[:bytes.Index(data, []byte("A long line"))+1000] })

	w.Start("sessions", "import", "backup").Exits(2).Prints("agent sessions salvage backup")
	got := w.Salvage("backup", path)
	requireInOrder(t, got.shown, "the first prompt", "the first reply", "second")
	requireAbsent(t, got.report, "Nothing was lost")
}

func TestSalvageRefusesWhatItCannotHelp(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello.").Hangs("Working"))
	id := w.NewSession("hello")
	spoil(t, w.SessionFile(id), func(data []byte) []byte { return make([]byte, len(data)) })
	w.Write("notes.txt", []byte("some notes"))
	w.Start("send", "--json", "work").Streams("Working")
	running := w.Sessions()[0]

	w.Start("sessions", "salvage", id).Exits(1).Prints("nothing in", "can be read")
	w.Start("sessions", "salvage", "notes.txt").Exits(1).Prints("nothing in", "can be read")
	w.Start("sessions", "salvage", "nosuch").Exits(2).Prints("not found")
	w.Start("sessions", "salvage", running).Exits(2).Prints("running in `agent send`")
	w.Lists(running, id)
}

// fromTheFuture gives each reply's record an unknown type, and a good checksum.
func fromTheFuture(data []byte) []byte {
	for {
		at := bytes.Index(data, []byte(`{"v":1,"type":"assistant"`))
		if at < 0 {
			return data
		}
		copy(data[at:], `{"v":1,"type":"holograph"`)
		var record json.RawMessage
		if json.NewDecoder(bytes.NewReader(data[at:])).Decode(&record) == nil {
			byteorder.BigEndian.PutUint32(data[at-crc32.Size:], crc32.ChecksumIEEE(record))
		}
	}
}

func TestARecordOfAnUnknownTypeMeansANewerVersion(t *testing.T) {
	t.Parallel()
	w := newWorld(t, parrot)
	id := w.NewSession("hello")
	data := spoil(t, w.SessionFile(id), fromTheFuture)
	w.Write("backup", data)

	for _, command := range [][]string{
		{"doctor"}, {"send", "-c", "more"}, {"send", "-c", "--deliver", "more"}, {"sessions", "show", id}, {"sessions", "export", id},
		{"sessions", "backup", id, "b"}, {"sessions", "import", "backup"}, {"sessions", "salvage", id}, {"sessions", "rename", id, "x"},
	} {
		p := w.Start(command...).Exits(1).Prints("newer", "holograph", "upgrade agent")
		requireAbsent(t, p.Stdout.String()+p.Stderr.String(), "damage", "purge", "salvage")
	}
	for _, flags := range [][]string{nil, {"--json"}} {
		requireAbsent(t, w.Run(slices.Concat([]string{"sessions", "list"}, flags)...).Prints("newer").Stdout.String(), "damage")
	}
	w.InTerminal("-c").Sees("upgrade agent", "[exit 1]")
	equal(t, "that the file is as it was", bytes.Equal(contentOf(t, w.SessionFile(id)), data), true)
}
