package store

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

// salvages requires a sound new session, with every record whose bytes are still in data.
func (v victim) salvages(t *testing.T, data []byte) {
	t.Helper()
	must(t, os.WriteFile(v.path, data, 0o600))
	var readable []int
	for i, e := range v.records {
		text, err := e.MarshalJSON()
		must(t, err)
		if at := bytes.Index(v.whole, text); bytes.Contains(data, v.whole[at-4:at+len(text)]) {
			readable = append(readable, i)
		}
	}
	salvaged, err := v.st.Salvage(v.path)
	if err != nil && (len(readable) == 0 || ProblemOf(err).Newer != "") { // the format number has no checksum
		return
	}
	must(t, err)
	path, err := v.st.Path(salvaged.ID)
	must(t, err)
	must(t, Check(path))
	s := reopen(t, v.st, salvaged.ID)
	events := records(t, s)
	for _, i := range readable {
		equal(t, []any{events[i].Time, events[i].Body.Type()}, []any{v.records[i].Time, v.records[i].Body.Type()})
	}
	if len(salvaged.Lost) == 0 {
		file, err := s.File(v.file)
		must(t, err)
		equal(t, []any{events, file, s.Draft()}, []any{v.records, picture(10_000), "the draft's text"})
	}
	must(t, s.Purge())
	equal(t, Digest(read(t, v.path)), Digest(data))
}

func TestSalvageKeepsEveryRecordThatIsStillInTheFile(t *testing.T) {
	v := newVictim(t)
	must(t, os.WriteFile(sibling(v.path, sidecarExt), v.sidecar, 0o600))
	page, random := os.Getpagesize(), rand.New(rand.NewPCG(1, 2))
	for at := 0; at < len(bytes.TrimRight(v.whole, "\x00")); at += page {
		v.salvages(t, v.whole[:at+page/2])
		zeroed := slices.Clone(v.whole)
		clear(zeroed[at : at+page])
		v.salvages(t, zeroed)
		for range 8 {
			flipped := slices.Clone(v.whole)
			flipped[at+random.IntN(pageHeaderSize+6*elementSize)] ^= 1 << random.IntN(8)
			v.salvages(t, flipped)
		}
	}
}
