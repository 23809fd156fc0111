package store

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"agent/internal/media"
	"agent/internal/transcript"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const workspace = "/home/user/project"

var byScript = transcript.Delivery{Channel: transcript.WebChannel, Origin: transcript.Origin{Kind: transcript.ByScript}}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+.200v, want %+.200v", got, want)
	}
}

func fails(t testing.TB, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Fatalf("got the error %v, want one that says %q", err, says)
	}
}

func newStore(t testing.TB) *Store { return New(t.TempDir(), workspace) }

func create(t testing.TB, st *Store) *Session {
	t.Helper()
	id, err := st.Create(false)
	must(t, err)
	return reopen(t, st, id)
}

func reopen(t testing.TB, st *Store, id string) *Session {
	t.Helper()
	s, err := st.Open(id)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func add(t testing.TB, s *Session, bodies ...transcript.Body) {
	t.Helper()
	for _, body := range bodies {
		_, err := s.Append(body)
		must(t, err)
	}
}

func records(t testing.TB, s *Session) []transcript.Event {
	t.Helper()
	events, err := s.Records(0, End)
	must(t, err)
	return events
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

// picture is a PNG, padded to size if that is more.
func picture(size int) media.File {
	var data bytes.Buffer
	_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, 4, 4))) // a buffer takes every write
	data.Write(bytes.Repeat([]byte("P"), max(size-data.Len(), 0)))
	return media.File{Name: "a.png", Type: "image/png", Data: data.Bytes()}
}

// killed returns a store with the files of s as they are on the disk now.
func killed(t testing.TB, s *Session) *Store {
	t.Helper()
	st := newStore(t)
	s.writing.Lock()
	defer s.writing.Unlock()
	must(t, os.CopyFS(st.dir, os.DirFS(filepath.Dir(s.db.path))))
	return st
}

func TestOnlyOneCanHaveASessionOpen(t *testing.T) {
	st := newStore(t)
	s := create(t, st)
	_, err := st.Open(s.ID())
	equal(t, err, ErrLocked)
	must(t, s.Close())
	equal(t, reopen(t, st, s.ID()).Info().Workspace, workspace)
}

func TestAnIDIsNeverAPath(t *testing.T) {
	st := newStore(t)
	for _, id := range []string{"", "missing", "../" + filepath.Base(st.dir) + "/" + create(t, st).ID()} {
		_, err := st.Open(id)
		equal(t, errors.Is(err, ErrNotFound), true)
	}
}

func TestAPartialReplyAndADraftSurviveWithoutClose(t *testing.T) {
	s := create(t, newStore(t))
	s.StartReply("m")
	s.Stream(transcript.Delta{Text: "Half", Reasoning: "Hm"})
	s.SaveDraft("unsent")
	for deadline := time.Now().Add(time.Minute); ; {
		page, err := s.Read(&Cursor{})
		must(t, err)
		if survivor := reopen(t, killed(t, s), s.ID()); survivor.Draft() == "unsent" {
			partial, _ := survivor.PartialReply()
			equal(t, partial, transcript.Assistant{Model: "m", Text: "Half", Reasoning: []transcript.Reasoning{{Text: "Hm"}}, Interrupted: true})
			break
		}
		select {
		case <-page.Wake:
		case <-time.After(time.Until(deadline)):
			t.Fatal("nothing was saved")
		}
	}
	add(t, s, transcript.Assistant{Text: "Half and whole"})
	_, left := reopen(t, killed(t, s), s.ID()).PartialReply()
	equal(t, left, false)
}

func TestAMessageClearsOnlyTheDraftThatItWasTypedAs(t *testing.T) {
	s := create(t, newStore(t))
	for _, c := range []struct{ draft, want string }{{"sent", ""}, {"newer", "newer"}} {
		s.SaveDraft(c.draft)
		_, err := s.AppendDraft(transcript.User{Text: "sent"}, "sent")
		must(t, err)
		equal(t, s.Draft(), c.want)
		equal(t, reopen(t, killed(t, s), s.ID()).Draft(), c.want)
	}
}

func TestTheStoreChecksADeliverysFilesItself(t *testing.T) {
	s := create(t, newStore(t))
	small, half := picture(0), picture(15<<20+1)
	for says, files := range map[string][]media.File{
		"20 MiB":   {small, picture(20<<20 + 1)},
		"30 MiB":   {half, half},
		"too many": {small, small, small, small},
		"empty":    {{Name: "a.png", Type: "image/png"}},
		"labelled": {{Name: "a.gif", Type: "image/gif", Data: small.Data}},
	} {
		_, err := s.Deliver(byScript, files)
		fails(t, err, says)
	}
	_, err := s.Append(byScript)
	fails(t, err, "Deliver")
	equal(t, len(records(t, s)), 0)

	files := []media.File{picture(20 << 20), picture(10 << 20)}
	d, err := s.Deliver(byScript, files)
	must(t, err)
	for i, ref := range d.Files {
		stored, err := s.File(ref.ID)
		must(t, err)
		equal(t, stored, files[i])
	}
}

func TestTheStoreTakesADeliveryOnlyFromARunningCall(t *testing.T) {
	s := create(t, newStore(t))
	deliver := func(anchor transcript.Anchor) error {
		_, err := s.Deliver(transcript.Delivery{Origin: transcript.Origin{Kind: transcript.ByModel}, Anchor: anchor}, []media.File{picture(0)})
		return err
	}
	call := transcript.Anchor{Seq: 2, Position: 1}
	add(t, s, transcript.User{}, transcript.Assistant{Calls: make([]transcript.Call, 2)})
	fails(t, deliver(call), "not running")
	add(t, s, transcript.ToolStart{Anchor: call})
	for _, other := range []transcript.Anchor{{}, {Seq: 2}, {Seq: 1, Position: 1}, {Seq: 99, Position: 1}} {
		fails(t, deliver(other), "not running")
	}
	must(t, s.Describe(func(info *Info) { info.Trashed = true }))
	fails(t, deliver(call), "trash")
	must(t, s.Describe(func(info *Info) { info.Trashed = false }))
	must(t, deliver(call))
	add(t, s, transcript.ToolResult{Anchor: call})
	fails(t, deliver(call), "not running")
	equal(t, len(records(t, s)), 5)
}

func TestAReaderThatNeverReadsDelaysNoWriterAndMissesNothing(t *testing.T) {
	s := create(t, newStore(t))
	var cursor Cursor
	_, err := s.Read(&cursor)
	must(t, err)
	snapshot, err := s.Snapshot()
	must(t, err)
	defer snapshot.Close()
	for range 200 {
		add(t, s, transcript.Notice{Text: "n"})
	}
	s.StartReply("m")
	for range 10_000 {
		s.Stream(transcript.Delta{Text: "x"})
	}

	var got []transcript.Event
	for page := (Page{More: true}); page.More; got = append(got, page.Events...) {
		page, err = s.Read(&cursor)
		must(t, err)
	}
	equal(t, got, append(records(t, s), transcript.Event{Body: transcript.Delta{Reset: true, Text: strings.Repeat("x", 10_000)}}))
}

func TestAResultThatCouldNotBeWrittenReachesASlowReader(t *testing.T) {
	s := create(t, newStore(t))
	result := transcript.Result{Status: transcript.Failed, Error: "no space left"}
	add(t, s, transcript.User{ID: "a"})
	s.Announce(result)
	add(t, s, transcript.Withdrawn{ID: "b"})
	page, err := s.Read(&Cursor{})
	must(t, err)
	equal(t, page.Events[2:], []transcript.Event{{Body: result}})

	add(t, s, transcript.User{ID: "c"})
	page, err = s.Read(&Cursor{})
	must(t, err)
	equal(t, page.Events, records(t, s))
}

func TestASnapshotOfAnOpenSessionImportsWhole(t *testing.T) {
	st := newStore(t)
	s := create(t, st)
	d, err := s.Deliver(byScript, []media.File{picture(chunkSize + 1)})
	must(t, err)
	s.SaveDraft("unsent")
	elsewhere := New(t.TempDir(), "/home/user/other")
	for target, keepsID := range map[*Store]bool{st: false, elsewhere: true} {
		snapshot, err := s.Snapshot()
		must(t, err)
		id, err := target.Import(snapshot, Check)
		must(t, errors.Join(err, snapshot.Close()))
		imported := reopen(t, target, id)
		equal(t, []any{id == s.ID(), imported.Draft(), imported.Info().Workspace}, []any{keepsID, "unsent", target.Workspace()})
		equal(t, records(t, imported), records(t, s))
		file, err := imported.File(d.Files[0].ID)
		must(t, err)
		equal(t, file, picture(chunkSize+1))
	}
}

func TestABadImportLeavesNothing(t *testing.T) {
	st := newStore(t)
	whole := read(t, create(t, newStore(t)).db.path)
	for _, data := range [][]byte{nil, []byte("not a session"), whole[:9000]} {
		_, err := st.Import(bytes.NewReader(data), nil)
		fails(t, err, "damaged")
	}
	left, err := os.ReadDir(st.dir)
	must(t, err)
	equal(t, len(left), 0)
}

func TestARetryKeyStaysWithItsFirstSessionUntilThatIsPurged(t *testing.T) {
	st := newStore(t)
	first, second := create(t, st), create(t, st)
	bind := func(s *Session) string {
		id, err := st.BindKey("../key", s.ID())
		must(t, err)
		return id
	}
	equal(t, []string{bind(first), bind(second)}, []string{first.ID(), first.ID()})
	must(t, first.Purge())
	equal(t, st.SessionOfKey("../key"), "")
	equal(t, bind(second), second.ID())
}

func TestAnImportReadsNoMoreThanASessionHas(t *testing.T) {
	s := create(t, newStore(t))
	delivery, err := s.Deliver(byScript, []media.File{picture(1 << 20)})
	must(t, err)
	snapshot, err := s.Snapshot()
	must(t, err)
	defer snapshot.Close()
	st := newStore(t)
	junk := func() io.Reader {
		return io.MultiReader(bytes.NewReader(make([]byte, 1<<20)), iotest.ErrReader(errors.New("it read on")))
	}

	if _, err := st.Import(junk(), Check); !errors.As(err, new(*DamagedError)) {
		t.Errorf("importing junk gave %v", err)
	}
	id, err := st.Import(io.MultiReader(snapshot, junk()), Check)
	must(t, err)
	_, err = reopen(t, st, id).File(delivery.Files[0].ID)
	must(t, err)
}
