package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

func TestTheSearchReadsOnlyFoldersThatChanged(t *testing.T) {
	t.Parallel()
	f := newFixture(t, method{})
	for i := range polledFolders + 10 {
		f.write(fmt.Sprintf("ws/%03d/deep/file", i), "")
	}
	asked := 0
	tree := newTree(&places{projects: []string{f.path("ws")}}, func(path string) bool {
		asked++
		return filepath.Base(path) == ".env"
	}, nil)
	defer tree.close()
	wantHidden := func(names ...string) {
		t.Helper()
		for i, name := range names {
			names[i] = f.path(name)
		}
		if got := tree.survey().hidden; !slices.Equal(got, names) {
			t.Errorf("found %q, want %q", got, names)
		}
	}
	waitUntil(t, func() bool {
		asked = 0
		wantHidden()
		return asked == 0
	})

	f.write("ws/000/.env", "")
	f.write("ws/260/deep/.env", "")
	wantHidden("ws/000/.env", "ws/260/deep/.env")
	if asked != 4 {
		t.Errorf("asked about %d paths, want the 4 in the two changed folders", asked)
	}
	f.asUser("rm -r 000/.env 261; mv 260 261; mkdir -p 262/deep/new/node_modules; touch 262/deep/new/{.env,node_modules/.env}")
	wantHidden("ws/261/deep/.env", "ws/262/deep/new/.env")
}
