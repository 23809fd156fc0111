package tool

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a file inherits its access from its directory.
func keepOwner(*os.File, fs.FileInfo) {}

// linkCount is how many names a file is known to have. Windows does not say in a FileInfo.
func linkCount(fs.FileInfo) int { return 1 }
