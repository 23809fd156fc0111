//go:build unix

package e2e

import (
	"testing"

	model "agent/internal/model/modeltest"
)

func TestAnSVGThatIsWrittenAsForAWebPageIsShown(t *testing.T) {
	t.Parallel()
	const namespace = `xmlns="http://www.w3.org/2000/svg"`
	files := map[string]string{
		"a-no-namespace.svg": `<svg width="10" height="9"><rect id="r" width="5" height="5"/><use xlink:href="#r"/></svg>`,
		"b-entities.svg":     `<svg ` + namespace + ` width="20" height="9"><text>R&D&nbsp;&lt; &#233;<![CDATA[&]]></text></svg>`,
		"c-declaration.svg":  "\n<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg " + namespace + " width=\"30\" height=\"9\"><text>Caf\xe9</text></svg>",
	}
	onPageAndInExport(t, files, func(tab *page) {
		tab.Has(`[...document.querySelectorAll("figure img")].map((image) => image.naturalWidth)`, "10,20,30")
	})
}

func TestARunningPageMayKeepItsStateInItsAddress(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.DeliverAll(map[string]string{"filter.html": tells(`(history.replaceState(7, "", "/list?page=2#top"), location.hash + history.state)`)})
	w.OpenCompanion().Tall().Listen().Sees("Press Run").Click("Run").HasHeard("#top7")
}

func TestFramesAndSheetsHaveValidRoles(t *testing.T) {
	t.Parallel()
	const violations = `axe.run({runOnly: ["aria-allowed-role"], preload: false})
		.then(({violations}) => violations.map(({id}) => id).join())`
	w := newWorld(t, model.Script{})
	w.DeliverAll(map[string]string{"report.html": "<h1>Sales</h1>"})
	tab := w.OpenCompanion().Sees("Press Run").WithAxe()
	equal(t, "the violations of a page's frame", tab.Value(violations), "")
	// A header or a footer in a dialog would be a second landmark of the page.
	tab.Counts("#settings.unknown", 0).Click("Effort").Counts(".sheet:modal", 1).Counts(".sheet > :is(header, footer):not([role=none])", 0)
}
