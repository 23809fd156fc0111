package assets

import (
	"embed"
	"io/fs"
)

//go:embed web
var web embed.FS

// Web returns the companion's page.
func Web() fs.FS {
	page, err := fs.Sub(web, "web")
	if err != nil {
		panic(err)
	}
	return page
}
