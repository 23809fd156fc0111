package checkpoint

import (
	"io/fs"
	"os"
)

// keepOwner does nothing, since a new file inherits its folder's access rules.
func keepOwner(*os.File, fs.FileInfo) {}
