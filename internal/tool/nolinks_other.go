//go:build !linux && !darwin

package tool

import "os"

// openWithoutLinks opens an existing file or folder. These systems have no sandbox, from which a job could put a link
// into the path to gain anything.
func openWithoutLinks(path string, flag int) (*os.File, error) { return os.OpenFile(path, flag, 0) }
