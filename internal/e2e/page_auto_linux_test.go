package e2e

import (
	"net/http"
	"testing"

	model "agent/internal/model/modeltest"
)

func TestThePageNamesAutoModesSandboxAndItsGaps(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t, "Landlock").WillCall(commandCall("echo made > made.txt"))
	tab := w.OpenCompanion().WithAxe().Submit("make it").Sees("Needs approval")
	tab.Click("Mode:").Sees("run unasked (Landlock)", "Gaps in auto mode's sandbox").IsAccessible("auto mode's gaps")
	tab.Click("Auto").HasSetting("Auto", "compat/scripted", "default").Counts(".entry.tool[data-state=ok]", 1)
}

func TestThePageExplainsWhyThereIsNoAutoMode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	link := w.StartWithNoSandbox("companion", "--no-open").Line()
	tab := openPage(t, link).Click("Mode:").Sees("Auto mode needs a sandbox, and there is none").Counts(".sheet [aria-disabled]", 1)
	status := newAPI(t, link).Status("PUT", "/api/sessions/"+w.Sessions()[0]+"/setting/mode", `{"name":"auto"}`)
	equal(t, "the status", status, http.StatusConflict)
	tab.Dismiss(0).HasSetting("Ask", "compat/scripted", "default")
}
