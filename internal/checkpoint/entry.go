package checkpoint

import (
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
)

// Kind is what a path is in a state.
type Kind uint8

// The kinds of entry. Their numbers are stored.
const (
	Absent Kind = iota
	File
	Link
	Folder
	// LeftOut is a path that exists, but whose content the state does not hold.
	LeftOut
)

// Reason says why a path is left out, in words that follow its name in brackets.
type Reason string

// The reasons to leave a path out. Their texts are stored.
const (
	Ignored    Reason = "ignored"
	Secret     Reason = "secret"
	TooLarge   Reason = "too large"
	Unreadable Reason = "unreadable"
	Special    Reason = "not a regular file"
	Internal   Reason = "git's or the agent's own"
)

// Entry is what a state holds at a path. The zero Entry is an absent path. Entries can be compared with ==.
type Entry struct {
	Kind Kind
	// Mode is the permissions of a file or a folder. For a folder that is left out, it is fs.ModeDir.
	Mode fs.FileMode
	// Size is the length of a file, or of a link's target.
	Size int64
	// Reason is set if Kind is LeftOut.
	Reason Reason

	// object names the content. For a file that is left out it holds the time of modification, so that a change shows.
	object digest
}

// Version is a file or a link with its content. The zero Version is an absent file.
type Version struct {
	Kind Kind
	Mode fs.FileMode
	Data []byte
}

// Read returns a file's content or a link's target. For other kinds it returns the zero Version.
func (s *Store) Read(entry Entry) (Version, error) {
	if entry.asFile().Kind == Absent {
		return Version{}, nil
	}
	data, err := s.objects.read(entry.object)
	return Version{entry.Kind, entry.Mode, data}, err
}

func (v Version) entry() Entry {
	return Entry{Kind: v.Kind, Mode: v.Mode, Size: int64(len(v.Data)), object: sha256.Sum256(v.Data)}
}

// leaveOut returns the entry for a path that is left out.
func leaveOut(stat fileStat, reason Reason) Entry {
	entry := Entry{Kind: LeftOut, Mode: stat.mode & fs.ModeDir, Reason: reason}
	if !stat.mode.IsDir() && reason != Internal && reason != Special {
		entry.Size = stat.size
		binary.BigEndian.PutUint64(entry.object[:], uint64(stat.modified))
	}
	return entry
}

// asFile returns the entry if it is a file or a link, and otherwise an absent one.
func (e Entry) asFile() Entry {
	if e.Kind == File || e.Kind == Link {
		return e
	}
	return Entry{}
}

// asFolder returns the entry if it is a folder, and otherwise an absent one.
func (e Entry) asFolder() Entry {
	if e.Kind == Folder {
		return e
	}
	return Entry{}
}
