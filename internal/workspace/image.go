package workspace

import (
	"agent/internal/media"
	"agent/internal/tool"
)

// Image reads one of the workspace's images for showing to the user, if the read rules allow that without approval.
func (w *Workspace) Image(path string) (media.File, error) {
	return tool.WorkspaceImage(tool.Env{Workspace: w.Dir, Policy: w.base.Policy}, path)
}
