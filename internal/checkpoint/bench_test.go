//go:build unix

package checkpoint

import (
	"fmt"
	"testing"
	"time"

	"agent/internal/e2e/ratio"
)

// BenchmarkCheckpoint compares a checkpoint of 100,000 files, three of which have changed, with git status.
// A checkpoint may cost twice as much. A new process must first read the stat cache and the packs' indexes.
func BenchmarkCheckpoint(b *testing.B) {
	f := newFixture(b)
	name := func(n int) string { return fmt.Sprintf("area%d/package%d/file%d.go", n/2500, n/25%100, n%25) }
	for n := range 100_000 {
		f.write(name(n), fmt.Sprintf("package p\n\nconst N = %d\n", n))
	}
	rules := "/dist\nnode_modules/\n*.py[cod]\n**/cache\n"
	for n := range 25 {
		rules += fmt.Sprintf("*.ext%d\nname%d\n", n, n)
	}
	f.write(".gitignore", rules, "dist/out", "built")
	f.git("init")
	// One pack is much quicker to write than an object for each file.
	f.git("-c", "core.bigFileThreshold=1", "add", ".")
	f.git("-c", "gc.auto=0", "commit", "--quiet", "-m", "first")
	state := f.take()
	f.git("status")

	round := 0
	status := func() time.Duration {
		round++
		for _, n := range []int{7, 50_007, 99_007} {
			f.write(name(n), fmt.Sprintf("package p // %d\n", round))
		}
		return ratio.Time(func() { f.git("status", "--porcelain") })
	}
	checkpoint := func() time.Duration {
		before := state
		took := ratio.Time(func() { state = f.takeSince(before) })
		if changed := f.compare(before, state).Files; len(changed) != 3 {
			b.Fatalf("%d files changed", len(changed))
		}
		return took
	}
	b.Run("SameProcess", func(b *testing.B) { ratio.Report(b, status, checkpoint) })
	b.Run("NewProcess", func(b *testing.B) {
		ratio.Report(b, status, func() time.Duration {
			f.reopen()
			return checkpoint()
		})
	})
}
