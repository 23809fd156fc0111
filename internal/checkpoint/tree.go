package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// tree is the content of a folder, sorted by name.
type tree []child

// emptyTree names the content of an empty folder.
var emptyTree digest = sha256.Sum256(nil)

type child struct {
	name string
	Entry
}

func (t tree) encode() []byte {
	e := make(encoder, 0, 64*len(t))
	for _, c := range t {
		e.text(c.name)
		e.number(int64(c.Kind))
		e.number(int64(c.Mode))
		e.number(c.Size)
		e.text(string(c.Reason))
		e.digest(c.object)
	}
	return e
}

func decodeTree(data []byte) (tree, error) {
	var t tree
	for d := newDecoder(data); d.more(); {
		c := child{d.text(), Entry{Kind(d.number()), fs.FileMode(d.number()), d.number(), Reason(d.text()), d.digest()}}
		if d.failed || !c.valid() || len(t) > 0 && c.name <= t[len(t)-1].name {
			return nil, ErrMissing
		}
		t = append(t, c)
	}
	return t, nil
}

// valid reports whether Take could have recorded the child. An imported session may pass off any object as a state.
func (c child) valid() bool {
	if c.name == "" || c.name == "." || c.name == ".." || strings.ContainsAny(c.name, "/"+string(filepath.Separator)) {
		return false
	}
	return c.Kind == LeftOut || c.Kind > Absent && c.Kind < LeftOut && c.Mode == c.Mode.Perm() && !isGit(c.name)
}

// isGit reports whether a name is .git, as a file system that ignores case would see it.
func isGit(name string) bool { return strings.EqualFold(name, ".git") }

// find returns the entry with a name, which may be absent.
func (t tree) find(name string) Entry {
	at, found := slices.BinarySearchFunc(t, name, func(c child, name string) int { return strings.Compare(c.name, name) })
	if !found {
		return Entry{}
	}
	return t[at].Entry
}

// namesIn yields, in order, each name that one of the trees has.
func namesIn(trees ...tree) iter.Seq[string] {
	var names []string
	for _, t := range trees {
		for _, c := range t {
			names = append(names, c.name)
		}
	}
	slices.Sort(names)
	return slices.Values(slices.Compact(names))
}

// tree returns the content of a folder. Any other entry has none.
func (o *objects) tree(entry Entry) (tree, error) {
	if entry.Kind != Folder {
		return nil, nil
	}
	data, err := o.read(entry.object)
	if err != nil {
		return nil, err
	}
	return decodeTree(data)
}

// root returns the entry of the workspace itself. An ID that is malformed gets an entry whose object no store has.
func (id ID) root() Entry {
	root := Entry{Kind: Folder}
	if decoded, err := hex.DecodeString(string(id)); err == nil && len(decoded) == len(root.object) {
		root.object = digest(decoded)
	}
	return root
}

func idOf(root Entry) ID { return ID(hex.EncodeToString(root.object[:])) }

// join returns the path of a name in a folder. The workspace's own path is empty.
func join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

// split is the reverse of join.
func split(path string) (folder, name string) {
	at := strings.LastIndexByte(path, '/')
	return path[:max(at, 0)], path[at+1:]
}

// Lookup returns what a state holds at a path. A path inside a folder that is left out is left out too.
func (s *Store) Lookup(state ID, path string) (Entry, error) {
	entry := state.root()
	for name := range strings.SplitSeq(path, "/") {
		if entry.Kind == LeftOut && entry.Mode.IsDir() {
			return Entry{Kind: LeftOut, Reason: entry.Reason}, nil
		}
		children, err := s.objects.tree(entry)
		if err != nil {
			return Entry{}, err
		}
		entry = children.find(name)
	}
	return entry, nil
}
