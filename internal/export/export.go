// Package export puts an exported session on the disk: one HTML file, or a markdown
// file with a folder of media beside it. A failed export leaves nothing behind.
package export

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agent/internal/session"
)

// The formats.
const (
	HTML     = "html"
	Markdown = "md"
)

// Document is a session that can write itself in each format.
type Document interface {
	WriteHTML(io.Writer) error
	WriteMarkdown(w io.Writer, folder string, save func(name string, data []byte) error) error
}

// File says where and how to write an export.
type File struct {
	Path, Format string
	// Replace allows replacing a plain file, but never a device, a link or a folder.
	Replace bool
}

// ChooseFormat checks the format or, if there is none, picks one by the path's extension.
func (f *File) ChooseFormat() error {
	if f.Format == "" && strings.EqualFold(filepath.Ext(f.Path), ".md") {
		f.Format = Markdown
	}
	f.Format = cmp.Or(f.Format, HTML)
	if f.Format != HTML && f.Format != Markdown {
		return session.Errorf(session.BadRequest, "there is no format %q: use html or md", f.Format)
	}
	return nil
}

// DefaultName names the export of a session when the user gives no name.
func (f File) DefaultName(id string) string { return "agent-" + id + "." + f.Format }

// Locate completes what the user typed in the TUI, where no shell expands it. It chooses
// the format, and makes the path absolute from dir or, after "~/", from the home folder.
// If the path is empty or names a folder, the file gets the default name for the session.
func (f *File) Locate(dir, id string) (err error) {
	if err := f.ChooseFormat(); err != nil {
		return err
	}
	f.Path = cmp.Or(f.Path, f.DefaultName(id))
	if rest, atHome := strings.CutPrefix(f.Path, "~/"); atHome {
		f.Path = rest
		dir, err = os.UserHomeDir()
	}
	if err == nil && !filepath.IsAbs(f.Path) {
		f.Path, err = filepath.Abs(filepath.Join(dir, f.Path))
	}
	if stat, err := os.Stat(f.Path); err == nil && stat.IsDir() {
		f.Path = filepath.Join(f.Path, f.DefaultName(id))
	}
	return err
}

// mediaFolder is where a markdown export keeps its files.
func (f File) mediaFolder() string {
	return strings.TrimSuffix(f.Path, filepath.Ext(f.Path)) + "-files"
}

// Write builds the export in a hidden folder beside its path, and moves it there once it is complete.
func (f File) Write(doc Document) error {
	if err := f.checkPaths(); err != nil {
		return err
	}
	dir := filepath.Dir(f.Path)
	stage, err := os.MkdirTemp(dir, ".agent-export-")
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	defer os.RemoveAll(stage)
	out, err := os.Create(filepath.Join(stage, "document"))
	if err != nil {
		return err
	}
	files := filepath.Join(stage, "files")
	if f.Format == HTML {
		err = doc.WriteHTML(out)
	} else {
		err = doc.WriteMarkdown(out, filepath.Base(f.mediaFolder()), func(name string, data []byte) error {
			return cmp.Or(os.MkdirAll(files, 0o777), os.WriteFile(filepath.Join(files, name), data, 0o666))
		})
	}
	// The paths are checked again, since something may have been created there in the meantime.
	if err := cmp.Or(err, out.Sync(), out.Close(), f.checkPaths()); err != nil {
		return err
	}
	if err := moveFiles(files, f.mediaFolder()); err != nil {
		return err
	}
	return os.Rename(out.Name(), f.Path)
}

// ExistsError says that something is at an export's path. It matches fs.ErrExist
// if Replace would replace that.
type ExistsError struct{ path, isNot string }

// Is implements the match with fs.ErrExist.
func (e ExistsError) Is(target error) bool { return target == fs.ErrExist && e.isNot == "" }

func (e ExistsError) Error() string {
	if e.isNot == "" {
		return e.path + " exists"
	}
	return fmt.Sprintf("%s exists and is not a %s: choose another name", e.path, e.isNot)
}

func (f File) checkPaths() error {
	check := func(path string, mode fs.FileMode, kind string) error {
		switch stat, err := os.Lstat(path); {
		case err != nil:
			return nil
		case stat.Mode().Type() != mode:
			return ExistsError{path, kind}
		case !f.Replace:
			return ExistsError{path: path}
		}
		return nil
	}
	if err := check(f.Path, 0, "plain file"); err != nil || f.Format != Markdown {
		return err
	}
	return check(f.mediaFolder(), fs.ModeDir, "folder")
}

// moveFiles moves the files of one folder into another, and keeps whatever else the second holds.
func moveFiles(from, to string) error {
	files, err := os.ReadDir(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := os.Lstat(to); err != nil {
		return os.Rename(from, to)
	}
	for _, file := range files {
		if err := os.Rename(filepath.Join(from, file.Name()), filepath.Join(to, file.Name())); err != nil {
			return err
		}
	}
	return nil
}
