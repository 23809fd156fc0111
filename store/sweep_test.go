package store

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAnImportDeletesWhatAKilledOneLeftLongAgo(t *testing.T) {
	st := newStore(t)
	s := create(t, st)
	snapshot, err := s.Snapshot()
	must(t, err)
	defer snapshot.Close()
	killed, running := filepath.Join(st.dir, "killed.tmp"), filepath.Join(st.dir, "running.tmp")
	for _, path := range []string{killed, running} {
		must(t, os.WriteFile(path, []byte("half a session"), 0o600))
	}
	old := time.Now().Add(-25 * time.Hour)
	for _, path := range []string{killed, s.db.path} {
		must(t, os.Chtimes(path, old, old))
	}

	_, err = st.Import(snapshot, Check)
	must(t, err)
	equal(t, []bool{exists(killed), exists(running), exists(s.db.path)}, []bool{false, true, true})
}
