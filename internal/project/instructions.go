package project

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/transcript"
)

// maxInstructionBytes limits the total size of the instructions of the folders along one path.
const maxInstructionBytes = 1 << 20

var errNoRoom = errors.New("the instructions down to it come to over 1 MiB, so it and those below are not used")

// Instructions returns the instructions for the system prompt, the most general first: the user's own, then
// each folder's from the repository's root down to the workspace. A file is followed by those that it imports.
func (p *Project) Instructions() ([]transcript.Instructions, []error) {
	var r report
	found := p.instructions(&r)
	return found, r.errors("files")
}

func (p *Project) instructions(r *report) []transcript.Instructions {
	g := p.newGatherer(r)
	for _, dir := range slices.Concat(p.ownFolder(p.Home.sharedFolder(), "."), p.ownFolder(p.Home.Codex, ".")) {
		g.addMainFile(dir)
	}
	for _, dir := range p.ownFolder(p.Home.Claude, ".") {
		g.addFile(dir.join("CLAUDE.md"))
		g.addGeneralRules(dir.join("rules"))
	}
	for _, dir := range p.ownFolder(p.configDir, ".") {
		g.addMainFile(dir)
	}
	for _, dir := range slices.Backward(p.repositoryFolders()) {
		g.addFolder(dir)
	}
	return g.found
}

// Nested returns the instructions for a file or a folder, which need not exist: those of the folders below
// the workspace's top on the way to it, and the rules whose paths match it. A path that is not
// relative and inside the workspace has none.
func (p *Project) Nested(relPath string) ([]transcript.Instructions, []error) {
	relPath = filepath.Clean(relPath)
	if relPath == "." || !filepath.IsLocal(relPath) {
		return nil, nil
	}
	var r report
	g, target := p.newGatherer(&r), filepath.Join(p.workspace, relPath)
	for _, rules := range p.ownFolder(p.Home.Claude, "rules") {
		g.addRulesFor(target, rules, Root(p.workspace), p.workspace)
	}
	for _, dir := range slices.Backward(p.repositoryFolders()) {
		g.addRulesFor(target, dir.join(rulesFolder), dir.path)
	}
	dir := p.workspaceFolder()
	for name := range strings.SplitSeq(relPath, string(filepath.Separator)) {
		dir = dir.join(name)
		if _, err := dir.resolve(); err != nil {
			break
		}
		g.addFolder(dir)
		g.addRulesFor(target, dir.join(rulesFolder), dir.path)
	}
	return g.found, r.errors("files")
}

// gatherer collects instructions, each file once, up to maxInstructionBytes.
type gatherer struct {
	*Project
	report *report
	found  []transcript.Instructions
	// seen has the paths of the files so far, with their links resolved.
	seen map[string]bool
	size int
	// role is what the report calls a file that is not imported.
	role string
}

func (p *Project) newGatherer(r *report) *gatherer {
	return &gatherer{Project: p, report: r, seen: map[string]bool{}, role: "the instructions"}
}

// addFolder adds the instructions that hold in all of one of the repository's folders.
func (g *gatherer) addFolder(dir source) {
	g.addMainFile(dir)
	g.addFile(dir.join(".claude/CLAUDE.md"))
	g.addGeneralRules(dir.join(rulesFolder))
	g.addFile(dir.join("CLAUDE.local.md"))
}

// addMainFile adds the first of three files that a folder has, since they say the same to different agents.
// But a CLAUDE.md that imports AGENTS.md has something to add to it.
func (g *gatherer) addMainFile(dir source) {
	var used string
	for _, name := range []string{"AGENTS.override.md", "AGENTS.md", "CLAUDE.md"} {
		file := dir.join(name)
		text, err := file.text()
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err == nil && text == "" && name == "AGENTS.override.md":
			g.report.skip(file, "", "it is empty")
		case used == "":
			used = name
			g.addFile(file)
		case used == "AGENTS.md" && slices.ContainsFunc(importsIn(text), func(word string) bool { return g.findImport(file, word).path == dir.join(used).path }):
			g.addFile(file)
		default:
			if path, _ := file.resolve(); !g.seen[path] {
				g.report.skip(file, "", used+" is read in its place")
			}
		}
	}
}

func (g *gatherer) addFile(file source) {
	text, err := file.text()
	g.report.fail(file, err)
	if err == nil {
		g.add(file, text, g.role, 0)
	}
}

// add adds a file's text and what it imports. role says what the file is, and depth how many imports have led to it.
func (g *gatherer) add(file source, text, role string, depth int) {
	path, _ := file.resolve() // It has just been read.
	if g.seen[path] {
		return
	}
	g.seen[path] = true
	wasFull := g.size > maxInstructionBytes
	g.size += len(text)
	switch {
	case text == "":
		g.report.skip(file, "", "it is empty")
	case wasFull:
		g.report.skip(file, "", "the instructions before it come to over 1 MiB")
	case g.size > maxInstructionBytes:
		g.report.fail(file, errNoRoom)
	default:
		g.report.use(file, "%s", role)
		g.found = append(g.found, transcript.Instructions{Path: file.shown, Text: text})
		g.addImports(file, text, depth)
	}
}
