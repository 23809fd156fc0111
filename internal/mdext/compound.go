package mdext

import (
	"bytes"
	"regexp"
	"sync"
)

// A star after a hyphen or a slash is most often a glob's. It is emphasis where there
// is nothing but plain words on both sides, as in well-*known* and *this*/*that*.

const plainWords = `[\pL\pN]([\pL\pN\pM' -]*[\pL\pN\pM])?`

var (
	proseBefore = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(^|[\s("|])((\pL+-)+|(\*` + plainWords + `\*/)+)$`)
	})
	stressedWords = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^` + plainWords + `\*(/\*` + plainWords + `\*)*($|[\s,;:!?)"|]|\.($|[\s)"]))`)
	})
)

// longestCompound bounds how far from a star its neighbours are looked for.
const longestCompound = 80

// joinsProse reports whether text ends as "well-" or "*this*/" does.
func joinsProse(text []byte) bool {
	joins := bytes.HasSuffix(text, []byte("-")) || bytes.HasSuffix(text, []byte("*/"))
	return joins && proseBefore().Match(text[max(len(text)-longestCompound, 0):])
}

// startsStressedWords reports whether text, which follows a star, goes on as "known*" or "this*/*that*" does.
func startsStressedWords(text []byte) bool {
	return stressedWords().Match(text[:min(len(text), longestCompound)])
}
