package store

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	bolt "go.etcd.io/bbolt"

	"agent/internal/transcript"
)

func FuzzAStoredValueIsReadWholeOrReportedAsDamaged(f *testing.F) {
	db, err := bolt.Open(filepath.Join(f.TempDir(), "values.db"), 0o600, nil)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = db.Close() })
	f.Add("é\n<a>", uint(9), byte(1))
	f.Fuzz(func(t *testing.T, text string, at uint, flip byte) {
		tx, err := db.Begin(true)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = tx.Rollback() }()
		bucket, _ := tx.CreateBucket(recordsBucket)
		want := transcript.Event{Seq: 1, Body: transcript.Notice{Text: strings.ToValidUTF8(text, "?")}}
		if err := putJSON(bucket, encodeNumber(1), want); err != nil {
			t.Fatal(err)
		}
		if got, err := record(tx, 1); err != nil || got != want {
			t.Fatalf("%+v is read as %+v, %v", want, got, err)
		}
		stored := bucket.Get(encodeNumber(1))
		at %= uint(len(stored))
		flipped := slices.Clone(stored)
		flipped[at] ^= max(flip, 1)
		for _, damaged := range [][]byte{flipped, stored[:at], stored[at+1:]} {
			if _, ok := errors.AsType[*DamagedError](getJSON(damaged, "it", new(transcript.Event))); !ok {
				t.Errorf("%q passes for %q", damaged, stored)
			}
		}
	})
}

func FuzzARecordLosesItsKeysAndNothingElse(f *testing.F) {
	f.Add("sk-dummy-0123456789", "use ", ` and "this"`)
	f.Add(`dummy"key\with<marks`, `\`, "\n")
	f.Add("not-a-real-key", "\not-a-real-key", "") // in JSON, the line feed supplies the n
	f.Add("123456789012", "", "")
	f.Fuzz(func(t *testing.T, key, before, after string) {
		reply := func(text string) transcript.Event {
			arguments, _ := transcript.JSON(map[string]any{"text": text, "number": 123456789012})
			return transcript.Event{Seq: 1, Body: transcript.Assistant{Text: text, Calls: []transcript.Call{{Arguments: arguments}}}}
		}
		text := before + key + after
		names, _ := transcript.JSON(reply(""))
		if len(key) < shortestSecret || !utf8.ValidString(key) || !utf8.ValidString(text) || strings.ContainsAny(key, "[]") ||
			strings.ContainsFunc(key, unicode.IsSpace) || strings.Contains(string(names), key) && key != "123456789012" {
			return
		}
		st := New("", "")
		st.Conceal([]string{key})
		e, want := reply(text), reply(strings.ReplaceAll(text, key, Concealed))
		data, err := st.secrets.encode(&e)
		var stored transcript.Event
		if err == nil {
			err = json.Unmarshal(data, &stored)
		}
		if err != nil || !reflect.DeepEqual(stored, want) || !reflect.DeepEqual(e, want) || strings.Contains(st.secrets.conceal(text), key) {
			t.Errorf("with the key %q, %q is stored as %s, %v", key, text, data, err)
		}
	})
}
