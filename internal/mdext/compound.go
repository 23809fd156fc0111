package mdext

import "bytes"

// A star after a hyphen or a slash is usually part of a glob. It counts as emphasis only with plain words on both
// sides, as in well-*known* and *this*/*that*.

const plainWords = `[\pL\pN]([\pL\pN\pM' -]*[\pL\pN\pM])?`

var (
	proseBefore     = lazyRegexp(`(^|[\s("|])((\pL+-)+|(\*` + plainWords + `\*/)+)$`)
	emphasizedWords = lazyRegexp(`^` + plainWords + `\*(/\*` + plainWords + `\*)*($|[\s,;:!?)"|]|\.($|[\s)"]))`)
)

// longestCompound bounds how many bytes on each side of a star are examined.
const longestCompound = 80

// joinsProse reports whether text ends as "well-" or "*this*/" does.
func joinsProse(text []byte) bool {
	joins := bytes.HasSuffix(text, []byte("-")) || bytes.HasSuffix(text, []byte("*/"))
	return joins && proseBefore().Match(text[max(len(text)-longestCompound, 0):])
}

// startsEmphasizedWords reports whether text, which follows a star, goes on as "known*" or "this*/*that*" does.
func startsEmphasizedWords(text []byte) bool {
	return emphasizedWords().Match(text[:min(len(text), longestCompound)])
}
