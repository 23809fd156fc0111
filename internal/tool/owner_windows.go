package tool

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do where a file inherits its access from its directory.
func keepOwner(*os.File, fs.FileInfo) {}
