package store

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"agent/internal/transcript"
)

// Concealed stands in a record where a key was.
const Concealed = "[key removed]"

// shortestSecret spares the placeholders that local servers take for a key,
// such as "ollama", which are ordinary words too.
const shortestSecret = 12

// secrets are the keys that no record may hold, the longest first.
type secrets []string

// Conceal keeps keys out of the records and drafts of the sessions that are opened from now on.
func (st *Store) Conceal(keys []string) {
	st.secrets = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return len(key) < shortestSecret })
	slices.SortFunc(st.secrets, func(a, b string) int { return len(b) - len(a) })
}

// HoldsKey reports whether data has a key in it, and so must not be stored.
func (s *Session) HoldsKey(data []byte) bool {
	return slices.ContainsFunc(s.secrets, func(key string) bool { return bytes.Contains(data, []byte(key)) })
}

// Conceal returns text as a record would hold it.
func (s *Session) Conceal(text string) string { return s.secrets.conceal(text) }

func (keys secrets) conceal(text string) string {
	for _, key := range keys {
		text = strings.ReplaceAll(text, key, Concealed)
	}
	return text
}

// encode returns e's JSON without any key, and makes e agree with it.
func (keys secrets) encode(e *transcript.Event) ([]byte, error) {
	data, err := transcript.JSON(e)
	for _, key := range keys {
		quoted, _ := transcript.JSON(key) // a string always marshals
		if written := quoted[1 : len(quoted)-1]; err == nil && bytes.Contains(data, written) {
			data = bytes.ReplaceAll(data, written, []byte(Concealed))
			err = json.Unmarshal(data, e)
		}
	}
	return data, err
}
