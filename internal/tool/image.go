package tool

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"agent/internal/media"
	"agent/internal/policy"
)

// WorkspaceImage reads an image for showing to the user. Nobody is asked for approval, so the image must lie in the
// workspace, be readable without approval, and be within the limits of a delivery.
func WorkspaceImage(env Env, name string) (media.File, error) {
	p, err := env.resolvePath(name)
	if err != nil {
		return media.File{}, err
	}
	if _, inside := within(env.Workspace, p.path); !inside {
		return media.File{}, fmt.Errorf("%s is outside the workspace, or a link that leaves it", p.named)
	}
	switch verdict := env.Policy.Judge(p.access("read")); verdict.Effect {
	case policy.Deny:
		return media.File{}, fmt.Errorf("the rule %s denies reading %s", verdict.Rule, p.named)
	case policy.Ask:
		return media.File{}, fmt.Errorf("reading %s needs approval: ask the agent to deliver it", p.named)
	}
	f, err := p.open()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return media.File{}, fmt.Errorf("there is no file %s in the workspace", p.named)
	case errors.Is(err, errDirectory):
		return media.File{}, fmt.Errorf("%s is a folder, not an image", p.named)
	case err != nil:
		return media.File{}, err
	}
	defer f.Close()
	file, err := media.Delivery.Read(filepath.Base(p.path), f)
	if err == nil && !strings.HasPrefix(file.Type, "image/") {
		return media.File{}, fmt.Errorf("%s is not an image: ask the agent to deliver it", p.named)
	}
	return file, err
}
