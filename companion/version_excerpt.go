package companion

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"

	"golang.org/x/net/html"

	"agent/companion/render"
	"agent/internal/media"
	"agent/internal/transcript"
)

const excerptLines = 8

// excerpt returns the first lines of a text file, for its tile in the gallery.
func (s *Server) excerpt(r *http.Request) (any, error) {
	file, err := s.textFile(r, r.PathValue("file"))
	if err != nil {
		return nil, err
	}
	text := render.Indented(file)
	if file.Type == media.HTML {
		text = wordsOfPage(text)
	}
	lines := []string{}
	for line := range bytes.Lines(text) {
		line = bytes.TrimRight(line, " \t\n")
		if len(line) > 0 {
			lines = append(lines, transcript.Printable(fmt.Sprintf("%.100s", line)))
		}
		if len(lines) == excerptLines {
			break
		}
	}
	return lines, nil
}

// wordsOfPage returns an HTML page's first pieces of text, one to a line, without its scripts and styles.
func wordsOfPage(page []byte) []byte {
	var lines []string
	inCode := false
	for tokens := html.NewTokenizer(bytes.NewReader(page)); len(lines) < excerptLines && tokens.Err() == nil; {
		switch tokens.Next() {
		case html.StartTagToken:
			name, _ := tokens.TagName()
			inCode = string(name) == "script" || string(name) == "style"
		case html.TextToken:
			if inCode {
				continue
			}
			line := strings.Join(strings.Fields(string(tokens.Text())), " ")
			// A page's heading often repeats its title.
			if line != "" && (len(lines) == 0 || line != lines[len(lines)-1]) {
				lines = append(lines, line)
			}
		default:
			inCode = false
		}
	}
	return []byte(strings.Join(lines, "\n"))
}
