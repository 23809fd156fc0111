package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// tempLifetime is how long an upload or a temporary file is kept after its last write.
const tempLifetime = 24 * time.Hour

// Sweep deletes the workspace's expired uploads and temporary files. An import that is killed leaves a
// temporary file as large as the session.
func (st *Store) Sweep() {
	sweepUploads(filepath.Join(st.dir, uploadsFolder), "")
	entries, _ := os.ReadDir(st.dir)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == tempExt && expired(entry) {
			_ = os.Remove(filepath.Join(st.dir, entry.Name())) // If this fails, the next sweep tries again.
		}
	}
}

func expired(entry fs.DirEntry) bool {
	stat, err := entry.Info()
	return err == nil && time.Since(stat.ModTime()) > tempLifetime
}
