package project

// Root is the top of the repository that holds workspace, or else workspace itself.
func Root(workspace string) string { return New(workspace, "").root() }
