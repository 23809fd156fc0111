package assets

import (
	"embed"
	"io/fs"
)

//go:embed guest web
var guest embed.FS

// Guest returns the visitor's page in guest/, beside web/, from which it takes some files.
func Guest() fs.FS { return guest }
