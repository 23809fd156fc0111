// Package library fetches and keeps the JavaScript libraries with which the page draws diagrams and formulas.
//
// They are their makers' own builds, and too large to embed. Each is pinned by version and hash, fetched with the
// user's npm, and kept as the archive that npm delivered. The hash is checked at every reading, so neither a
// registry nor a change on disk can put other code in its place. The caller must have the user's agreement to fetch.
package library

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Library is one version of an npm package.
type Library struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Size is that of the archive, in bytes.
	Size int64 `json:"size"`
	// integrity is the archive's hash, as `npm view NAME@VERSION dist.integrity` prints it.
	integrity string
	// needed has a pattern for each of the archive's files that the page needs.
	needed []string
}

// Find returns the library with a name.
func Find(name string) (Library, bool) {
	switch name {
	case "mermaid":
		return Library{
			Name: name, Version: "13.0.0", Size: 4996405,
			integrity: "sha512-0Uk8PJOpT+swi1Pl+tuja0rpeBFNpC8KXNQwFqyBvggxR3ywmM6fA4JJDSJCTjFvPHSjlly7dsuedjHZR4GGIQ==",
			needed:    []string{"package/dist/mermaid.min.js"},
		}, true
	case "katex":
		return Library{
			Name: name, Version: "0.19.5", Size: 1501672,
			integrity: "sha512-S25t9vxEtuKec76SkvZRZCef14ft4/fhIqG9ony76PqBg3abLCl48uI0IhljR3kR0MgJ17WiulJ4mOlLha+yBw==",
			needed:    []string{"package/dist/katex.min.js", "package/dist/katex.min.css", "package/dist/fonts/*.woff2"},
		}, true
	}
	return Library{}, false
}

// String is the library's name for npm, such as "katex@1.2.3".
func (l Library) String() string { return l.Name + "@" + l.Version }

// ArchiveName is the name that npm gives the library's archive.
func (l Library) ArchiveName() string { return l.Name + "-" + l.Version + ".tgz" }

// ErrMissing means that a library has not been fetched, or has been damaged since.
var ErrMissing = errors.New("the library has not been fetched")

// Folder is where the libraries are kept.
type Folder string

// In returns the libraries' folder in a data folder.
func In(dataDir string) Folder { return Folder(filepath.Join(dataDir, "libraries")) }

func (f Folder) path(l Library) string { return filepath.Join(string(f), l.ArchiveName()) }

// Read returns the files that the page needs, by their base names.
func (f Folder) Read(l Library) (map[string][]byte, error) {
	archive, err := l.readArchive(f.path(l))
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files, entries := map[string][]byte{}, tar.NewReader(unzipped)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err == nil && l.needs(entry.Name) {
			files[path.Base(entry.Name)], err = io.ReadAll(entries)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot unpack %s: %w", f.path(l), err)
		}
	}
}

func (l Library) needs(name string) bool {
	return slices.ContainsFunc(l.needed, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // The patterns are well-formed.
		return matches
	})
}

// readArchive returns ErrMissing unless the file is the pinned archive.
func (l Library) readArchive(name string) ([]byte, error) {
	if info, err := os.Stat(name); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() != l.Size {
		return nil, ErrMissing
	}
	archive, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	if sum := sha512.Sum512(archive); "sha512-"+base64.StdEncoding.EncodeToString(sum[:]) != l.integrity {
		return nil, ErrMissing
	}
	return archive, nil
}
