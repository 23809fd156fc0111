package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileSize = 1 << 20

// ErrTooLong is ReadText's error for text beyond its limit.
var ErrTooLong = errors.New("the text is too long")

// ErrNotUTF8 is wrapped in ReadText's error for text in another encoding. ReadText does not guess the encoding.
var ErrNotUTF8 = errors.New("is not UTF-8")

// ReadText reads what an editor or a shell on any platform may have written:
// UTF-8 with or without a BOM, or UTF-16 with one. It returns valid UTF-8 with
// LF line ends. The limit counts bytes of UTF-8, and reading stops just past it.
// With ErrNotUTF8 it returns the text too, with U+FFFD for what it could not read.
func ReadText(r io.Reader, limit int64) (string, error) {
	decoded := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	var text strings.Builder
	n, err := io.Copy(&text, io.LimitReader(decoded, limit+1))
	if err != nil {
		return "", err
	}
	if n > limit {
		return "", ErrTooLong
	}
	read, number := strings.ReplaceAll(strings.ReplaceAll(text.String(), "\r\n", "\n"), "\r", "\n"), 0
	for line := range strings.Lines(read) {
		number++
		if !utf8.ValidString(line) {
			return strings.ToValidUTF8(read, "\uFFFD"), fmt.Errorf("line %d %w; save it with the encoding UTF-8", number, ErrNotUTF8)
		}
	}
	return read, nil
}

func readFile(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", withoutPath(err)
	}
	defer f.Close()
	text, err := ReadText(f, maxFileSize)
	if errors.Is(err, ErrTooLong) {
		return "", errors.New("it is over 1 MiB")
	}
	return text, withoutPath(err)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Save atomically replaces a file that only the user can read: a reader sees all of the old text or all of the new.
func Save(path, text string) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot save %s: %w", path, withoutPath(err))
		}
	}()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "*.tmp") // The mode is 0600.
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(text)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

func remove(path string) (existed bool, err error) {
	err = os.Remove(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// filesIn lists the files with a suffix in a folder. It lists none if the folder cannot be read.
func filesIn(dir, suffix string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), suffix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}
