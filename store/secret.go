package store

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Concealed replaces an API key in a record.
const Concealed = "[key removed]"

// shortestSecret is the length below which a key is not concealed. Local servers take placeholders such as
// "ollama" for a key, and those are ordinary words too.
const shortestSecret = 12

// secrets are the API keys that no record may hold. A store shares them with its sessions.
type secrets struct {
	keys atomic.Pointer[[]string]
	// adding makes the writers of keys take turns.
	adding sync.Mutex
}

// all returns the keys, the longest first.
func (s *secrets) all() []string {
	if s == nil || s.keys.Load() == nil {
		return nil
	}
	return *s.keys.Load()
}

// Conceal keeps these keys out of the records and drafts from now on.
func (st *Store) Conceal(keys []string) {
	st.secrets.adding.Lock()
	defer st.secrets.adding.Unlock()
	keys = slices.DeleteFunc(slices.Concat(keys, st.secrets.all()), func(key string) bool { return len(key) < shortestSecret })
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	st.secrets.keys.Store(new(slices.Compact(keys)))
}

// Keys returns the API keys that the session conceals, the longest first.
func (s *Session) Keys() []string { return s.secrets.all() }

// HoldsKey reports whether data has a key in it, and so must not be stored.
func (s *Session) HoldsKey(data []byte) bool { return s.secrets.foundIn(data) }

// HoldsKey is as for a Session.
func (st *Store) HoldsKey(data []byte) bool { return st.secrets.foundIn(data) }

// CheckForKeys returns a *media.Error if file is a document with a key in it. Concealing the key
// would change the bytes, which must be those that were approved.
func (s *Session) CheckForKeys(file media.File) error {
	if !media.IsDocument(file.Type) || len(s.Keys()) == 0 {
		return nil
	}
	if text, _ := media.Text(file.Data); s.HoldsKey(text) || s.HoldsKey(file.Data) {
		return &media.Error{Message: file.Name + " holds an API key, so nothing was sent; send a copy without the key"}
	}
	return nil
}

func (s *secrets) foundIn(data []byte) bool {
	return slices.ContainsFunc(s.all(), func(key string) bool { return bytes.Contains(data, []byte(key)) })
}

// Conceal returns text as a record would hold it.
func (s *Session) Conceal(text string) string { return s.secrets.conceal(text) }

func (s *secrets) conceal(text string) string {
	for _, key := range s.all() {
		text = strings.ReplaceAll(text, key, Concealed)
	}
	return text
}

// encode returns e's JSON with every API key concealed. If it conceals any, it updates e to match.
func (s *secrets) encode(e *transcript.Event) ([]byte, error) {
	data, err := e.MarshalJSON()
	if err != nil || !slices.ContainsFunc(s.all(), func(key string) bool { return bytes.Contains(data, escaped(key)) }) {
		return data, err
	}
	// Each string is decoded first: in the JSON itself, what looks like a key may
	// begin inside an escape, or be a number.
	var concealed []byte
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			break
		}
		var text string
		decoder := json.NewDecoder(bytes.NewReader(data[start:]))
		if err := decoder.Decode(&text); err != nil {
			return nil, err
		}
		concealed = append(append(append(concealed, data[:start+1]...), escaped(s.conceal(text))...), '"')
		data = data[start+int(decoder.InputOffset()):]
	}
	concealed = append(concealed, data...)
	return concealed, json.Unmarshal(concealed, e)
}

// escaped returns text as it appears between the quotes of a JSON string.
func escaped(text string) []byte {
	quoted, _ := transcript.JSON(text) // A string always marshals.
	return quoted[1 : len(quoted)-1]
}
