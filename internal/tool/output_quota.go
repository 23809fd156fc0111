package tool

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

const (
	// maxSessionOutput bounds the saved output of all of a session's commands together.
	maxSessionOutput = 100 << 20
	// reserveStep is how much space a file reserves at a time, so that reservations are rare.
	reserveStep = 2 << 20
)

// savedOutput can be shared by the whole process, since no other process writes to the output folder of a session
// that this one runs.
var savedOutput outputQuota

// outputQuota keeps each folder of saved output within maxSessionOutput.
type outputQuota struct {
	mu sync.Mutex
	// reserved maps the path of each open file to the size that it may grow to.
	reserved map[string]int64
}

// reserve makes room for the file at path to grow to size, by deleting the oldest
// finished files beside it. If that would not be enough, it deletes none and returns false.
func (r *outputQuota) reserve(path string, size int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	dir := filepath.Dir(path)
	entries, _ := os.ReadDir(dir)
	var finished []fs.FileInfo
	open, closed := size, int64(0)
	for _, entry := range entries {
		other := filepath.Join(dir, entry.Name())
		if reserved, isOpen := r.reserved[other]; isOpen && other != path {
			open += reserved
		} else if stat, err := entry.Info(); err == nil && other != path {
			finished, closed = append(finished, stat), closed+stat.Size()
		}
	}
	if open > maxSessionOutput {
		return false
	}
	slices.SortFunc(finished, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range finished {
		// An empty file frees nothing, and may be one that is about to make its first reservation.
		if open+closed > maxSessionOutput && file.Size() > 0 && os.Remove(filepath.Join(dir, file.Name())) == nil {
			closed -= file.Size()
		}
	}
	if r.reserved == nil {
		r.reserved = map[string]int64{}
	}
	r.reserved[path] = size
	return true
}

// release says that the file at path is finished.
func (r *outputQuota) release(path string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.reserved, path)
}
