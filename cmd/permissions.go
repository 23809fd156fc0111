package cmd

import (
	"github.com/spf13/cobra"

	"agent/internal/workspace"
)

// addPermissionFlags gives a command that runs sessions the flags that say what they may do.
func addPermissionFlags(c *cobra.Command, p *workspace.Permissions) {
	flags := c.Flags()
	flags.StringVar(&p.Mode, "mode", "", "what runs unasked: `MODE` is ask, accept-edits, plan or auto")
	flags.StringArrayVar(&p.Allow, "allow", nil, "allow what `RULE` matches, such as 'shell(go test *)' (repeatable)")
	flags.StringArrayVar(&p.Deny, "deny", nil, "deny what `RULE` matches, whatever else allows it (repeatable)")
	flags.StringArrayVar(&p.AddDirs, "add-dir", nil, "treat `DIR` as a part of the workspace (repeatable)")
}

func addYesFlag(c *cobra.Command, p *workspace.Permissions) {
	c.Flags().BoolVar(&p.Yes, "yes", false, "approve whatever is not denied")
}

// resolveAddedDirs returns the absolute paths of the folders given to --add-dir, with their links resolved.
func (inv *invocation) resolveAddedDirs(dirs []string) (resolved []string, err error) {
	for _, dir := range dirs {
		path, err := workspace.Resolve(inv.path(dir))
		if err != nil || dir == "" {
			return nil, usage("--add-dir: %q is not a folder that can be opened", dir)
		}
		resolved = append(resolved, path)
	}
	return resolved, nil
}
