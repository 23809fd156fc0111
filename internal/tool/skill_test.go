package tool

import (
	"strings"
	"testing"

	"agent/internal/policy"
	"agent/internal/project"
)

func TestASkillIsListedLoadedAndItsFilesAreReadable(t *testing.T) {
	b := newBench(t, map[string]string{
		"../outside/skills/pdf/SKILL.md": "---\ndescription: Fills forms\n---\nSee docs/forms.md", "../outside/skills/pdf/docs/forms.md": "forms",
		"../outside/skills/pdf/.env": "", "../outside/keys.toml": "", ".agents/skills/long/SKILL.md": strings.Repeat("A line\n", 20000),
	})
	dir := b.outside + "/skills/pdf"
	b.link("../outside/skills/pdf/link", "../../keys.toml")
	b.env.Skills, _ = project.New(b.env.Workspace, b.outside).Skills()

	b.says(skillTool(b.env).Description, "\n- long: A line\n- pdf: Fills forms")
	b.judged(b.prepared("skill", object{"name": "pdf"}), policy.Allow)
	b.gives("skill", object{"name": "pdf"}, "See docs/forms.md\n[The skill's paths are relative to its folder, "+dir+", which also holds: docs/forms.md]")
	b.says(b.text("skill", object{"name": "long"}), "is cut here", "its folder, .agents/skills/long]")
	b.fails("skill", object{"name": "../pdf"}, "the skills are long, pdf")

	b.judged(b.prepared("read", object{"path": dir + "/docs/forms.md"}), policy.Allow)
	for _, name := range []string{"/.env", "/link", "/../../keys.toml"} {
		b.judged(b.prepared("read", object{"path": dir + name}), policy.Ask)
	}
	b.judged(b.prepared("write", object{"path": dir + "/docs/forms.md", "content": ""}), policy.Ask)

	b.rules(nil, []string{"read(" + dir + "/**)", "skill(long)"})
	b.judged(b.prepared("read", object{"path": dir + "/docs/forms.md"}), policy.Deny)
	b.judged(b.prepared("skill", object{"name": "pdf"}), policy.Deny)
	b.judged(b.prepared("skill", object{"name": "long"}), policy.Deny)
}
