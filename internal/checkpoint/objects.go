package checkpoint

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// objects finds the objects of one store. Reading needs no lock on the store, since a pack never changes, and
// an object that is still held is in its new pack before its old one is removed.
type objects struct {
	// dir is the folder of packs.
	dir string

	mu sync.RWMutex
	// packs are the names of the packs that index covers.
	packs []string
	index map[digest]location
	// damaged says that a pack has turned out to lack something that was written to it.
	damaged bool
	// unsaved are the objects that Apply has made, and that Hold has not yet written.
	unsaved map[digest][]byte
}

// location is a packed object in packs[pack]. It holds no pointer, so the garbage collector skips the index.
type location struct {
	pack                 int
	offset, length, size int64
}

func newObjects(store string) *objects {
	return &objects{dir: packsDir(store), unsaved: map[digest][]byte{}}
}

func packsDir(store string) string { return filepath.Join(store, "packs") }

// listPacks returns the names of the packs on disk, oldest first.
func (o *objects) listPacks() ([]string, error) {
	files, err := os.ReadDir(o.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, file := range files {
		if strings.HasSuffix(file.Name(), packSuffix) {
			names = append(names, file.Name())
		}
	}
	return names, nil
}

// refresh brings the index up to date with the packs on disk. A damaged pack counts as empty.
func (o *objects) refresh() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	names, err := o.listPacks()
	if err != nil {
		return err
	}
	known := map[string]bool{}
	for _, name := range o.packs {
		if _, found := slices.BinarySearch(names, name); !found {
			o.packs, o.index, known = nil, nil, nil
			break
		}
		known[name] = true
	}
	for _, name := range names {
		if known[name] {
			continue
		}
		listed, err := readPackIndex(filepath.Join(o.dir, name))
		if err != nil && !errors.Is(err, ErrMissing) {
			return err
		}
		o.damaged = o.damaged || err != nil
		if o.index == nil {
			o.index = make(map[digest]location, len(listed))
		}
		for _, object := range listed {
			o.index[object.id] = location{len(o.packs), object.offset, object.length, object.size}
		}
		o.packs = append(o.packs, name)
	}
	return nil
}

// packNames returns the names of the packs that were on disk at the last refresh, sorted.
func (o *objects) packNames() []string {
	o.mu.RLock()
	defer o.mu.RUnlock()
	return slices.Sorted(slices.Values(o.packs))
}

// stillHas reports whether every object of the named packs is known to be on disk.
func (o *objects) stillHas(packs []string) bool {
	present := o.packNames()
	for _, name := range packs {
		if _, found := slices.BinarySearch(present, name); !found {
			return false
		}
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	return !o.damaged
}

// locate returns the path of the pack that holds an object, and the object's place in it.
func (o *objects) locate(id digest) (path string, object packed, found bool) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	at, found := o.index[id]
	if !found {
		return "", packed{}, false
	}
	return filepath.Join(o.dir, o.packs[at.pack]), packed{id, at.offset, at.length, at.size}, true
}

// has reports whether an object was on disk at the last refresh.
func (o *objects) has(id digest) bool {
	o.mu.RLock()
	defer o.mu.RUnlock()
	_, found := o.index[id]
	return found
}

// read returns an object's content, which the caller may change.
func (o *objects) read(id digest) ([]byte, error) {
	if data, found := o.findUnsaved(id); found {
		return slices.Clone(data), nil
	}
	// Another process may add the object's pack, or move the object to another pack, at any time.
	for range 4 {
		if path, object, found := o.locate(id); found {
			data, err := readPacked(path, object)
			if errors.Is(err, ErrMissing) {
				o.forget(id)
			}
			if !errors.Is(err, fs.ErrNotExist) {
				return data, err
			}
		}
		if err := o.refresh(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, ErrMissing
}

// forget drops a damaged object from the index, so that the next state that needs it writes it again.
func (o *objects) forget(id digest) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.index, id)
	o.damaged = true
}

// write adds an object to a pack, unless the store has it.
func (o *objects) write(pack *packWriter, id digest, data []byte) error {
	if o.has(id) {
		return nil
	}
	return pack.add(id, compress(data), int64(len(data)))
}

// addUnsaved keeps an object in memory.
func (o *objects) addUnsaved(data []byte) digest {
	id := sha256.Sum256(data)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unsaved[id] = data
	return id
}

func (o *objects) findUnsaved(id digest) ([]byte, bool) {
	o.mu.RLock()
	defer o.mu.RUnlock()
	data, found := o.unsaved[id]
	return data, found
}

// save adds to a pack the unsaved objects that an entry leads to. It fails if any other such object is not on disk.
func (o *objects) save(pack *packWriter, entry Entry) error {
	if entry.Kind == LeftOut {
		return nil
	}
	data, found := o.findUnsaved(entry.object)
	if !found {
		if !o.has(entry.object) {
			return ErrMissing
		}
		return nil
	}
	children, err := o.tree(entry)
	if err != nil {
		return err
	}
	for _, c := range children {
		if err := o.save(pack, c.Entry); err != nil {
			return err
		}
	}
	return o.write(pack, entry.object, data)
}
