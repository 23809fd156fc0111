package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"agent/internal/e2e/ratio"
	"agent/internal/media"
	"agent/internal/transcript"
)

func BenchmarkSmallAppend(b *testing.B) {
	s := create(b, newStore(b))
	_, err := s.Deliver(byScript, []media.File{picture(20 << 20)}) // which an append must not pay for
	must(b, err)
	for b.Loop() {
		add(b, s, transcript.Assistant{Text: "A reply of ordinary length."})
	}
}

// BenchmarkDeliver30MiB compares a commit with hashing, writing and syncing its bytes.
func BenchmarkDeliver30MiB(b *testing.B) {
	st, files := newStore(b), []media.File{picture(20 << 20), picture(10 << 20)}
	ratio.Report(b, func() time.Duration {
		plain, err := os.Create(filepath.Join(b.TempDir(), "plain"))
		must(b, err)
		defer func() { must(b, errors.Join(plain.Close(), os.Remove(plain.Name()))) }()
		return ratio.Time(func() {
			for _, file := range files {
				Digest(file.Data)
				_, err := plain.Write(file.Data)
				must(b, err)
			}
			must(b, plain.Sync())
		})
	}, func() time.Duration {
		s := create(b, st)
		defer func() { must(b, s.Purge()) }()
		return ratio.Time(func() {
			_, err := s.Deliver(byScript, files)
			must(b, err)
		})
	})
}

// BenchmarkList compares 1,000 sessions with 100, so 10 is linear.
func BenchmarkList(b *testing.B) {
	original := create(b, newStore(b))
	add(b, original, transcript.User{Text: "A title of ordinary length"})
	must(b, original.Close())
	journal := read(b, original.db.path)
	used := bytes.TrimRight(journal, "\x00")
	listing := func(sessions int) func() time.Duration {
		st := newStore(b)
		must(b, os.MkdirAll(st.dir, 0o700))
		for range sessions { // copies, since Create waits for the disk
			path := filepath.Join(st.dir, transcript.NewID()+journalExt)
			must(b, os.WriteFile(path, used, 0o600))
			must(b, os.Truncate(path, int64(len(journal))))
			_, err := Mend(path)
			must(b, err)
		}
		return func() time.Duration {
			return ratio.Time(func() {
				infos, err := st.List()
				must(b, err)
				equal(b, len(infos), sessions)
			})
		}
	}
	ratio.Report(b, listing(100), listing(1000))
}
