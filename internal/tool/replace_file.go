package tool

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// replaceFile replaces the file at path, whose current state is old, with data. It renames a new file over the old
// one, which is atomic. If the folder does not allow that, it overwrites the file in place.
//
// A file with hard links is never written into. The policy has judged only this
// name, and another may be outside the workspace, as in a package manager's store.
func replaceFile(path string, data []byte, old fileState) error {
	err := renameOver(path, data, old.info)
	// A file that is mounted by itself, as into a container, is busy or on a read-only file system.
	cannotRename := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)
	if cannotRename && old.info != nil && linkCount(old.info) == 1 {
		return writeInPlace(path, data, old.data)
	}
	return explainFolderError(err)
}

// renameOver moves a new file to path, with the mode and owner of the file that
// it replaces, if there is one.
func renameOver(path string, data []byte, old fs.FileInfo) error {
	dir, err := openFolder(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	temporary := ".agent-" + rand.Text()
	f, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return withFullPath(dir, err)
	}
	defer func() { _ = dir.Remove(temporary) }() // It is gone already if all went well.
	_, err = f.Write(data)
	if old != nil {
		keepOwner(f, old)
		// Some file systems have one mode for all files, and refuse to change it.
		if info, _ := f.Stat(); info == nil || info.Mode() != old.Mode() {
			err = cmp.Or(err, f.Chmod(old.Mode()))
		}
	}
	if err := cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return dir.Rename(temporary, filepath.Base(path))
}

// openFolder opens a folder whose path has no link in it, and creates it and its parents if need be.
func openFolder(path string) (*os.Root, error) {
	if !exists(path) && path != filepath.Dir(path) {
		parent, err := openFolder(filepath.Dir(path))
		if err != nil {
			return nil, err
		}
		defer parent.Close()
		if err := parent.Mkdir(filepath.Base(path), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, withFullPath(parent, err)
		}
	}
	// OpenRoot follows links, so what it opens is compared with what is found without them.
	root, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	direct, err := openWithoutLinks(path, os.O_RDONLY)
	if err == nil {
		defer direct.Close()
		opened, _ := root.Stat(".")
		if wanted, _ := direct.Stat(); os.SameFile(opened, wanted) { // SameFile is false for nil.
			return root, nil
		}
	}
	root.Close()
	return nil, cmp.Or(err, errors.New("its folder has moved since this call was checked"))
}

// withFullPath completes the path in the error of a method of dir.
func withFullPath(dir *os.Root, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = filepath.Join(dir.Name(), failure.Path)
	}
	return err
}

// writeInPlace overwrites a file whose content is old. If that fails half-way, it tries to write old back.
func writeInPlace(path string, data, old []byte) error {
	f, err := openWithoutLinks(path, os.O_WRONLY)
	if err != nil {
		return err
	}
	write := func(content []byte) error {
		if _, err := f.WriteAt(content, 0); err != nil {
			return err
		}
		return cmp.Or(f.Truncate(int64(len(content))), f.Sync())
	}
	err = write(data)
	if err != nil {
		_ = write(old) // The journal has a copy too.
	}
	return cmp.Or(err, f.Close())
}

// explainFolderError rewrites a permission error from creating or removing a file, to say that the folder is not
// writable.
func explainFolderError(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op != "chmod" && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("the folder %s is not writable", filepath.Dir(failure.Path))
	}
	return err
}

// hardLinkNote returns a warning if the file has other hard links, which a change will not reach.
func hardLinkNote(old fileState) string {
	if old.info == nil || linkCount(old.info) == 1 {
		return ""
	}
	return "The file has a hard link. Only this name gets the change; any other keeps the old content, and is no longer linked to it."
}
