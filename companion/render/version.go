package render

import "agent/internal/media"

// Indented returns a JSON file's text with a line for each value, and any other file's text as it is.
// The file must be in UTF-8.
func Indented(file media.File) []byte {
	if file.Type != media.JSON {
		return file.Data
	}
	indented, _ := indentJSON(file.Data)
	return indented
}
