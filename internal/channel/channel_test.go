package channel

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agent/internal/media"
	"agent/internal/transcript"
	"agent/store"
)

// outsider is a channel that is not built in, and takes whatever it is sent.
type outsider struct {
	Channel
	listing Listing
}

func (o outsider) Listing() Listing  { return o.listing }
func (outsider) Check(Request) error { return nil }

func (outsider) Send(_ context.Context, msg Message) (transcript.Delivery, error) {
	return transcript.Delivery{ID: "sent", Files: make([]transcript.File, len(msg.Files))}, nil
}

func newSession(t *testing.T, keys ...string) *store.Session {
	st := store.New(t.TempDir(), "/home/user/project")
	st.Conceal(keys)
	id, err := st.Create(false)
	if err != nil {
		t.Fatal(err)
	}
	session, err := st.Open(id)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func fails(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("got the error %v, want one that says %q", err, says)
	}
}

func TestADescriptorsBoundsAreCheckedAtBinding(t *testing.T) {
	types := func(count, length int) Content {
		return Content{FileMediaTypes: slices.Repeat([]string{"a/" + strings.Repeat("b", length-2)}, count)}
	}
	full, zero := types(32, 127), new(int64(0))
	for name, c := range map[string]struct {
		Descriptor
		says string
	}{
		"no direction":        {Descriptor{}, ""},
		"the most types":      {Descriptor{Send: &Send{Content: full, MaxFiles: new(int64(1))}}, ""},
		"a listener":          {Descriptor{Receive: &Receive{Via: "listen"}}, ""},
		"too many to receive": {Descriptor{Receive: &Receive{"host", types(33, 3)}}, "receive lists 33"},
		"too many to send":    {Descriptor{Send: &Send{Content: types(33, 3)}}, "send lists 33"},
		"too many to render":  {Descriptor{Render: &Render{Content: types(33, 3)}}, "render lists 33"},
		"a long type":         {Descriptor{Send: &Send{Content: types(1, 128)}}, "127 characters"},
		"not a type":          {Descriptor{Send: &Send{Content: Content{FileMediaTypes: []string{"image/*"}}}}, "not a media type"},
		"over 8 KiB":          {Descriptor{Send: &Send{Content: full}, Render: &Render{Content: full}}, "8192"},
		"no via":              {Descriptor{Receive: &Receive{}}, "receive.via"},
		"an unknown via":      {Descriptor{Receive: &Receive{Via: "post"}}, "receive.via"},
		"an unknown playback": {Descriptor{Render: &Render{Playback: "always"}}, "render.playback"},
		"no files":            {Descriptor{Send: &Send{MaxFiles: zero}}, "max_files"},
		"no bytes":            {Descriptor{Send: &Send{MaxFileBytes: zero}}, "max_file_bytes"},
		"a negative total":    {Descriptor{Send: &Send{MaxTotalBytes: new(int64(-1))}}, "max_total_bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := newDispatcher("", outsider{listing: Listing{Name: "chat", Content: &c.Descriptor}})
			if c.says != "" {
				fails(t, err, c.says)
			} else if err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAnAbsentDescriptorIsNeitherListedNorAGate(t *testing.T) {
	workspace := t.TempDir()
	if err := os.CopyFS(filepath.Join(workspace, "out"), os.DirFS("../media/testdata")); err != nil {
		t.Fatal(err)
	}
	d, err := newDispatcher(workspace, outsider{listing: Listing{Name: "chat", Capabilities: []string{"send_text"}}})
	if err != nil {
		t.Fatal(err)
	}
	if listed, _ := json.Marshal(d.Catalogue()); string(listed) != `[{"name":"chat","capabilities":["send_text"]}]` {
		t.Errorf("the catalogue is %s", listed)
	}
	msg, err := d.Prepare(Request{Channel: "chat", Attachments: []string{"out/plain.png"}, ThreadID: "1"}, transcript.Origin{}, transcript.Anchor{})
	if err != nil {
		t.Fatal(err)
	}
	if receipt, err := d.Send(t.Context(), msg); err != nil || len(receipt.Files) != 1 {
		t.Errorf("got %+v, %v", receipt, err)
	}
}

// bridge is a connector that accepts every request.
type bridge struct {
	Connector
	listing Listing
}

func (b bridge) Listing() Listing  { return b.listing }
func (bridge) Check(Request) error { return nil }

func TestADocumentGoesOnlyWhereItIsDeclared(t *testing.T) {
	const key = "sk-dummy-0123456789"
	workspace, session := t.TempDir(), newSession(t, key)
	for name, text := range map[string]string{"a.csv": "a,b\n", "a.html": "<p>a", "key.csv": "key\n" + key} {
		if err := os.WriteFile(filepath.Join(workspace, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	prepare := func(only Address, channel, destination, name string) error {
		tables := &Descriptor{Send: &Send{Content: Content{FileMediaTypes: []string{media.CSV}}}}
		connectors := []Connector{bridge{listing: Listing{Name: "tables", Content: tables}}, bridge{listing: Listing{Name: "silent"}}}
		d, err := Bind(workspace, session, Reach{Terminal: true, Connectors: connectors, Only: only})
		if err != nil {
			t.Fatal(err)
		}
		_, err = d.Prepare(Request{Channel: channel, Destination: destination, Attachments: []string{name}}, transcript.Origin{Session: session.ID()}, transcript.Anchor{})
		return err
	}
	if err := errors.Join(prepare(Address{}, "tables", "room", "a.csv"), prepare(Address{}, transcript.WebChannel, "", "a.html")); err != nil {
		t.Error(err)
	}
	fails(t, prepare(Address{}, "tables", "room", "a.html"), "does not declare that it takes text/html")
	fails(t, prepare(Address{}, "silent", "room", "a.csv"), "does not declare that it takes text/csv")
	fails(t, prepare(Address{"tables", "room"}, "tables", "room", "a.csv"), "a visitor is never sent one")
	fails(t, prepare(Address{}, transcript.TerminalChannel, "", "a.csv"), "shows only text")
	fails(t, prepare(Address{}, "tables", "room", "key.csv"), "key.csv holds an API key")
	_, err := session.Deliver(transcript.Delivery{}, []media.File{{Name: "a.log", Type: media.PlainText, Data: []byte(key)}})
	fails(t, err, "a.log holds an API key")
}

func TestANameThatIsTakenOrInvalidIsRefused(t *testing.T) {
	for name, says := range map[string]string{transcript.WebChannel: "two channels", "": "not a valid name", "a b": "not a valid name"} {
		_, err := newDispatcher("", Web(nil), outsider{listing: Listing{Name: name}})
		fails(t, err, says)
	}
}

func TestABuiltInCannotListen(t *testing.T) {
	for _, builtin := range []Channel{terminal(nil), Web(nil)} {
		fails(t, builtin.Listen(t.Context(), nil), builtin.Listing().Name+" cannot listen")
	}
}

func TestABuiltInChecksAgainWhenItSends(t *testing.T) {
	session := newSession(t)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	send := func(ctx context.Context, change func(*Message)) error {
		msg := Message{
			Request: Request{Text: "text", Destination: session.ID()},
			Origin:  transcript.Origin{Kind: transcript.ByScript, Session: session.ID()},
		}
		change(&msg)
		_, err := terminal(session).Send(ctx, msg)
		return err
	}
	fails(t, send(cancelled, func(*Message) {}), "canceled")
	for says, change := range map[string]func(*Message){
		transcript.WebChannel:  func(m *Message) { m.Files = make([]media.File, 1) },
		"only to this session": func(m *Message) { m.Destination = "other" },
		"another session":      func(m *Message) { m.Origin.Session = "other" },
		"not running":          func(m *Message) { m.Origin.Kind = transcript.ByModel },
	} {
		fails(t, send(t.Context(), change), says)
	}
	if head := session.Info().LastSeq; head != 0 {
		t.Errorf("%d records were written", head)
	}
}
