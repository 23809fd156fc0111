package checkpoint

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// fileStat is what tells, without reading a file, that it has not changed. Times are in Unix nanoseconds.
type fileStat struct {
	mode fs.FileMode
	size int64
	// A program can set modified as it likes, but not changed.
	modified, changed int64
	inode             uint64
}

// settledBy reports whether any change after the given time is sure to give the file another stat. A file that is
// written twice within one tick of the file system's clock keeps its times, and some clocks tick every two seconds.
func (s fileStat) settledBy(now time.Time) bool {
	margin := 50 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		margin += 2 * time.Second
	}
	return s.changed < now.Add(-margin).UnixNano()
}

// acrossRename returns the part of a stat that renaming the file does not change.
func (s fileStat) acrossRename() fileStat {
	return fileStat{size: s.size, modified: s.modified, inode: s.inode}
}

// cachedFile says that a file with this stat has this content.
type cachedFile struct {
	name   string
	stat   fileStat
	object digest
}

// statCache lists the files whose content is known. Whatever it says stays true, so an old copy is only slower.
type statCache struct {
	// folders has each folder's files, sorted by name.
	folders map[string][]cachedFile
	// packs are the names of the packs that hold the files' content. While all exist, no file's object need be looked for.
	packs []string
	// rules names the rules under which none of the files is secret.
	rules digest
	// vetted says that none of the files is secret under this Store's rules either. It is not kept on disk.
	vetted bool
	// secrets has each secret file that the last walk found, with its first known path. So a file stays secret when it is renamed.
	secrets map[fileStat]string
	// unsavedCost is about how many small files could be read in the time that the copy on disk loses by being old.
	unsavedCost int64
	// mustSave says that the copy on disk has other rules, or lacks a secret file.
	mustSave bool
}

const statCacheMagic = "agent stat cache 2"

func statCachePath(store string) string { return filepath.Join(store, "stat-cache") }

// loadStatCache returns a store's cache, which is empty if it cannot be read.
func loadStatCache(store string) *statCache {
	cache := &statCache{folders: map[string][]cachedFile{}, secrets: map[fileStat]string{}}
	data, _ := os.ReadFile(statCachePath(store))
	data, _ = verifyChecksum(data)
	d := newDecoder(data)
	if d.text() != statCacheMagic {
		return cache
	}
	cache.packs, cache.rules = strings.Fields(d.text()), d.digest()
	for range min(d.number(), int64(len(data))) {
		stat := fileStat{size: d.number(), modified: d.number(), inode: uint64(d.number())}
		cache.secrets[stat] = d.text()
	}
	for d.more() {
		folder, count := d.text(), d.number()
		files := make([]cachedFile, min(max(count, 0), int64(len(d.data))))
		for i := range files {
			files[i] = cachedFile{
				name:   d.text(),
				stat:   fileStat{fs.FileMode(d.number()), d.number(), d.number(), d.number(), uint64(d.number())},
				object: d.digest(),
			}
		}
		cache.folders[folder] = files
	}
	return cache
}

// adoptRules prepares a cache from the disk for a Store whose rules may differ from those of the process that saved it.
func (c *statCache) adoptRules(rules digest, isSecret func(path string) bool) {
	c.vetted = rules == c.rules && rules != digest{}
	c.mustSave, c.rules = rules != c.rules, rules
	maps.DeleteFunc(c.secrets, func(_ fileStat, path string) bool { return !isSecret(path) })
}

// save replaces the copy on disk. It does not wait for the disk, since the checksum finds a copy that a crash has torn.
func (c *statCache) save(store string) error {
	var e encoder
	e.text(statCacheMagic)
	e.text(strings.Join(c.packs, " "))
	e.digest(c.rules)
	e.number(int64(len(c.secrets)))
	for stat, path := range c.secrets {
		e.number(stat.size)
		e.number(stat.modified)
		e.number(int64(stat.inode))
		e.text(path)
	}
	for folder, files := range c.folders {
		if len(files) == 0 {
			continue
		}
		e.text(folder)
		e.number(int64(len(files)))
		for _, f := range files {
			e.text(f.name)
			for _, n := range [...]int64{int64(f.stat.mode), f.stat.size, f.stat.modified, f.stat.changed, int64(f.stat.inode)} {
				e.number(n)
			}
			e.digest(f.object)
		}
	}
	file, err := os.CreateTemp(store, partialPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(withChecksum(e))
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	c.unsavedCost, c.mustSave = 0, false
	return os.Rename(file.Name(), statCachePath(store))
}

// update replaces the cache with what a walk that began at the given time has found.
// Unless it must, it saves the cache only if reading the new files again would cost another process more than saving does.
func (c *statCache) update(store string, folders []*folder, began time.Time) {
	c.folders = make(map[string][]cachedFile, len(folders))
	known := c.secrets
	c.secrets, c.vetted = map[fileStat]string{}, true
	count := int64(0)
	for _, f := range folders {
		files := make([]cachedFile, 0, len(f.items))
		for i := range f.items {
			item := &f.items[i]
			if item.entry.Reason == Secret && item.stat.size > 0 {
				stat := item.stat.acrossRename()
				c.secrets[stat] = cmp.Or(known[stat], join(f.path, item.name))
				c.mustSave = c.mustSave || known[stat] == ""
			}
			if item.entry.Kind != File || !item.stat.settledBy(began) {
				continue
			}
			files = append(files, cachedFile{item.name, item.stat, item.entry.object})
			if item.stale {
				c.unsavedCost += 1 + item.stat.size>>14
			}
		}
		c.folders[f.path], count = files, count+int64(len(files))
	}
	if c.mustSave || c.unsavedCost > count/100 {
		_ = c.save(store) // The state is complete without it.
	}
}

// prune drops the files whose content the store no longer keeps.
func (c *statCache) prune(keep func(digest) bool) {
	for folder, files := range c.folders {
		c.folders[folder] = slices.DeleteFunc(files, func(f cachedFile) bool { return !keep(f.object) })
	}
}

// pruneStatCache prunes the copy on disk, so that not even the names of those files remain.
func pruneStatCache(store string, keep func(digest) bool) error {
	cache := loadStatCache(store)
	cache.prune(keep)
	if cache.save(store) != nil {
		return unlessAbsent(os.Remove(statCachePath(store)))
	}
	return nil
}
