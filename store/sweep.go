package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// looseLifetime is how long an upload or an unfinished file lasts after its last write.
const looseLifetime = 24 * time.Hour

// Sweep deletes the workspace's uploads and unfinished files that have expired.
// A killed import leaves one of the latter, as large as the session.
func (st *Store) Sweep() {
	sweepUploads(filepath.Join(st.dir, uploadsFolder), "")
	entries, _ := os.ReadDir(st.dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == unfinishedExt && expired(entry) {
			_ = os.Remove(filepath.Join(st.dir, entry.Name())) // the next sweep tries again
		}
	}
}

func expired(entry fs.DirEntry) bool {
	stat, err := entry.Info()
	return err == nil && time.Since(stat.ModTime()) > looseLifetime
}
