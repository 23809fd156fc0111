package doctor

import (
	"cmp"
	"strings"

	"agent/internal/sandbox"
)

// reportSandbox runs the sandbox's self-test, and says in which mode a new session starts.
func (d doctor) reportSandbox() {
	c := d.Config
	d.report("mode", "%s%s", cmp.Or(c.Mode, "ask"), from(c.Origin("mode")))
	if remembered := c.RememberedMode(); remembered != "" {
		d.report("", "%s in the terminal (remembered for this workspace; /permissions forgets it)", remembered)
	}
	support := d.Sandboxes.Support()
	if support.Mechanism == sandbox.None {
		d.report("sandbox", "none, so auto mode is refused: %s", support.Reason)
		return
	}
	d.report("sandbox", "%s%s", support.Mechanism, ifSet(support.Reason, " ("+support.Reason+")"))
	for _, gap := range support.Gaps {
		d.report("gap", "%s", gap)
	}
	if folders := c.Writable(d.Dir); len(folders) > 0 {
		d.report("writable", "%s", strings.Join(folders, ", "))
	}
}

// reportBrowser names the browser that takes screenshots, without starting it.
func (d doctor) reportBrowser() {
	found, err := d.Browser()
	if err != nil {
		d.report("browser", "none, so the screenshot tool is not offered: %v", err)
		return
	}
	d.report("browser", "%s, for the screenshot tool", found.Path)
}
