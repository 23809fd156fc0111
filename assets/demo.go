package assets

import (
	"embed"
	"io/fs"
)

// DemoScript is what the demo's model says and does, in TOML.
//
//go:embed demo/script.toml
var DemoScript string

// DemoPage is the interactive page that the demo delivers. TIMINGS in it stands for the data, as JSON.
//
//go:embed demo/workload.html
var DemoPage string

//go:embed demo/project
var demoProject embed.FS

// DemoProject returns the sample project that the demo works in.
func DemoProject() fs.FS {
	project, err := fs.Sub(demoProject, "demo/project")
	if err != nil {
		panic(err)
	}
	return project
}
