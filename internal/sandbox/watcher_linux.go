package sandbox

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// A watcher learns from inotify which folders have changed. Its zero value is ready for use.
type watcher struct {
	fd int
	// folders is keyed by watch descriptor. It is nil until fd is open.
	folders map[int32]*folder
	// exhausted says that the user's limits allow no more watches, or that the watcher is closed.
	exhausted bool
}

// add watches a folder, and reports whether it could.
func (w *watcher) add(f *folder) bool {
	if w.exhausted {
		return false
	}
	if w.folders == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			w.exhausted = true
			return false
		}
		w.fd, w.folders = fd, map[int32]*folder{}
	}
	const events = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF | unix.IN_DELETE_SELF | unix.IN_ATTRIB
	watch, err := unix.InotifyAddWatch(w.fd, f.path, events|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
	if err != nil {
		w.exhausted = errors.Is(err, unix.ENOSPC)
		return false
	}
	// A folder keeps its watch when it is renamed.
	if previous := w.folders[int32(watch)]; previous != nil {
		previous.quiet = false
	}
	w.folders[int32(watch)] = f
	return true
}

// markChanged clears the quiet field of each folder that has changed.
func (w *watcher) markChanged() {
	if w.folders == nil {
		return
	}
	buffer := make([]byte, 16<<10)
	for {
		n, err := unix.Read(w.fd, buffer)
		if err != nil {
			return
		}
		// An event is a watch descriptor, a mask, a cookie and the length of the name that follows.
		for events := buffer[:n]; len(events) > 0; events = events[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(events[12:]):] {
			watch, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			if f := w.folders[watch]; f != nil {
				f.quiet = false
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(w.folders, watch)
			}
			if mask&unix.IN_Q_OVERFLOW != 0 {
				w.markAll()
			}
		}
	}
}

func (w *watcher) markAll() {
	for _, f := range w.folders {
		f.quiet = false
	}
}

func (w *watcher) close() {
	if w.folders != nil {
		w.markAll()
		unix.Close(w.fd)
	}
	*w = watcher{exhausted: true}
}
