//go:build !linux

package sandbox

// A watcher watches nothing on this system, so every folder is checked by its stamp.
type watcher struct{}

func (*watcher) add(*folder) bool { return false }
func (*watcher) markChanged()     {}
func (*watcher) close()           {}
