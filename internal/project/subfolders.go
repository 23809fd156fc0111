package project

import (
	"fmt"
	"os"
	"strings"

	"agent/internal/ignore"
)

// maxSubfolders bounds the search for set-up below the workspace.
const maxSubfolders = 10_000

// readAtStart lists the set-up that counts only in the workspace and in the folders above it.
const readAtStart = `.claude/settings.json .claude/settings.local.json .mcp.json .cursor/mcp.json .vscode/mcp.json .agent/config.toml
	.claude/skills .agents/skills .codex/skills .claude/commands .agents/prompts .claude/agents`

// reportSubfolders reports on the set-up in the folders below the workspace, level by level.
// It leaves out links, hidden folders, node_modules and what git ignores.
func (p *Project) reportSubfolders(r *report) {
	type folder struct {
		source
		// ignored has the rules of the folders above.
		ignored ignore.Rules
	}
	queue := []folder{{p.workspaceFolder(), ignore.Above(p.workspace, p.workspace).With(p.workspace, ".git/info/exclude")}}
	for i := 0; i < len(queue); i++ {
		dir := queue[i]
		if i > maxSubfolders {
			r.skip(dir.source, "the search for set-up", fmt.Sprintf("it ends after %d folders", maxSubfolders))
			return
		}
		if dir.path == p.Home.Dir { // The folders in it are not parts of one project.
			continue
		}
		if i > 0 {
			p.reportSubfolder(r, dir.source)
		}
		ignored := dir.ignored.With(dir.path, ".gitignore")
		entries, _ := os.ReadDir(dir.path) // A folder that cannot be listed has nothing to report.
		for _, entry := range entries {
			if !entry.IsDir() || isPassedOver(entry.Name()) {
				continue
			}
			if child := dir.join(entry.Name()); !ignored.Match(child.path, true) {
				queue = append(queue, folder{child, ignored})
			}
		}
	}
}

func (p *Project) reportSubfolder(r *report, dir source) {
	g := p.newGatherer(r)
	g.role += " for that folder"
	g.addFolder(dir)
	for name := range strings.FieldsSeq(readAtStart) {
		file := dir.join(name)
		if _, err := os.Lstat(file.path); err == nil {
			r.skip(file, "", "it applies only when agent starts in "+dir.shown)
		}
	}
}
