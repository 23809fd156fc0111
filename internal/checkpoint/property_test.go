//go:build unix

package checkpoint

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// changer makes random changes to a workspace.
type changer struct {
	*fixture
	random *rand.Rand
}

func pick[T any](c changer, from ...T) T { return from[c.random.IntN(len(from))] }

func (c changer) name() string {
	names := []string{"a", "b", "a.txt", "with space", " ends ", "-dash", `"quoted"`, `back\slash`, "tab\t", "line\nend", "日本", "\x1b[2J", "b b"}
	if runtime.GOOS == "linux" {
		names = append(names, "not utf-8 \xff")
	}
	name := pick(c, names...)
	for c.random.IntN(2) == 0 {
		name = pick(c, names[:4]...) + "/" + name
	}
	return name
}

// content returns new content, which is often an edit of old.
func (c changer) content(old []byte) string {
	switch c.random.IntN(8) {
	case 0:
		return ""
	case 1:
		data := make([]byte, 1+c.random.IntN(3000))
		for i := 1; i < len(data); i++ {
			data[i] = byte(c.random.IntN(256))
		}
		return string(data)
	}
	lines := splitLines(old)
	for range pick(c, 1, 3, 30, 300) {
		at := c.random.IntN(len(lines) + 1)
		line := pick(c, "", "}", "-- a", "++ b", `\ x`, "caf\xe9", fmt.Sprint(c.random.IntN(500))) + pick(c, "\n", "\n", "\n", "\r\n")
		lines = slices.Replace(lines, at, min(at+c.random.IntN(3)/2, len(lines)), line)
	}
	return strings.TrimSuffix(strings.Join(lines, ""), pick(c, "", "", "\n"))
}

func (c changer) change() {
	name := c.name()
	if existing := slices.Sorted(maps.Keys(c.snapshot())); len(existing) > 0 && c.random.IntN(2) == 0 {
		name = pick(c, existing...)
	}
	parts := strings.Split(name, "/")
	for i := 1; i < len(parts); i++ {
		parent := strings.Join(parts[:i], "/")
		if info, err := os.Lstat(c.path(parent)); err != nil || !info.IsDir() {
			c.remove(parent)
			c.must(os.Mkdir(c.path(parent), 0o755))
		}
	}
	old := c.snapshot()[name]
	switch action := c.random.IntN(10); {
	case action == 0:
		c.remove(name)
	case action == 1:
		c.remove(name)
		c.must(os.Mkdir(c.path(name), pick[fs.FileMode](c, 0o755, 0o700)))
	case action == 2:
		c.remove(name)
		c.must(os.Symlink(pick(c, "nothing", "..", "/nowhere", "../a"), c.path(name)))
	case action == 3 && old.mode.IsDir():
		c.must(os.Chmod(c.path(name), pick[fs.FileMode](c, 0o755, 0o750, 0o777)))
	case action == 4 && old.mode != 0 && old.mode.IsRegular():
		c.must(os.Chmod(c.path(name), pick[fs.FileMode](c, 0o644, 0o755, 0o600, 0o666)))
	default:
		if !old.mode.IsRegular() {
			c.remove(name)
		}
		c.write(name, c.content([]byte(old.data)))
	}
}

func (c changer) changeMany() {
	for range 12 {
		c.change()
	}
}

// forEachSeed runs a test on workspaces with random content.
func forEachSeed(t *testing.T, test func(c changer)) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := changer{newFixture(t), rand.New(rand.NewPCG(seed, 1))}
			c.changeMany()
			c.changeMany()
			test(c)
		})
	}
}

var seeds = flag.Int("seeds", 8, "the number of random workspaces for each property")

func TestRandomChangesAreRestoredByteForByte(t *testing.T) {
	forEachSeed(t, func(c changer) {
		original := c.snapshot()
		first := c.turn(c.changeMany)
		second := c.turn(c.changeMany)
		changed := c.snapshot()

		c.equal(c.rewind(Choice{}, second, first), "[]")
		c.matches(original)
		c.equal(c.take(), string(first.To))
		c.restore(second.From, first.To) // A restore can be repeated.
		c.matches(original)
		c.restore(first.To, second.From)
		c.matches(changed)
	})
}

func TestGitAppliesThePatchOfRandomChanges(t *testing.T) {
	forEachSeed(t, func(c changer) {
		before, original := c.take(), c.snapshot()
		c.changeMany()
		after, changed := c.take(), c.snapshot()
		var text strings.Builder
		for _, change := range c.compare(before, after).Files {
			patch, err := c.Patch(change)
			c.must(err)
			text.WriteString(patch.Text)
		}
		file := filepath.Join(c.t.TempDir(), "patch")
		c.must(os.WriteFile(file, []byte(text.String()), 0o600))

		c.restore(after, before)
		c.matches(original)
		// Git knows no empty folders, and cannot put a file where it finds them.
		for _, name := range slices.Backward(slices.Sorted(maps.Keys(original))) {
			if original[name].mode.IsDir() {
				_ = os.Remove(c.path(name))
			}
		}
		c.git("apply", file)
		if got, want := asGitSees(c.snapshot()), asGitSees(changed); !maps.Equal(got, want) {
			c.t.Errorf("got  %#v\nwant %#v\nfrom\n%s", got, want, &text)
		}
	})
}

// asGitSees drops folders, and all permissions but the owner's to execute.
func asGitSees(all map[string]onDisk) map[string]onDisk {
	files := map[string]onDisk{}
	for name, entry := range all {
		if !entry.mode.IsDir() {
			files[name] = onDisk{entry.mode & (fs.ModeType | 0o100), entry.data}
		}
	}
	return files
}
