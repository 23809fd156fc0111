package render

import (
	"io"

	"agent/companion/table"
	"agent/internal/media"
	"agent/internal/transcript"
)

// Pages is a document that has been read, and is rendered a page at a time. It is not safe for concurrent use.
// The class names are those of assets/web/document.css.
type Pages interface {
	// Page returns the page that a view asks for, or the last one if there are fewer.
	Page(View) Page
	// Bytes is about how much memory the document holds.
	Bytes() int
}

// View says which part of a document to show.
type View struct {
	// Page counts from 0.
	Page int
	// Query applies to a table.
	table.Query
	// Source shows Markdown as text.
	Source bool
}

// Page is a part of a document, of a bounded size.
type Page struct {
	HTML string `json:"html"`
	// Index counts from 0, and Count is the number of pages.
	Index int `json:"index"`
	Count int `json:"count"`
	// Place says where the page is in the document, such as "Rows 1–100 of 2,500".
	Place string `json:"place"`
	// Note says what is not shown as the reader would expect, and why.
	Note string `json:"note,omitempty"`
}

// HasPages reports whether OpenDocument reads files of this type.
func HasPages(mediaType string) bool {
	switch mediaType {
	case media.CSV, media.TSV, media.JSON, media.Markdown, media.PlainText:
		return true
	}
	return false
}

// OpenDocument reads a table, JSON or Markdown. It takes a file of any other type for text.
func OpenDocument(file media.File) Pages {
	text, ok := media.Text(file.Data)
	if !ok {
		return newTextPages(nil, "", "This file is not text. Download it to open it elsewhere.")
	}
	switch file.Type {
	case media.CSV:
		return tablePages{table.Parse(text, ','), tableRows}
	case media.TSV:
		return tablePages{table.Parse(text, '\t'), tableRows}
	case media.JSON:
		indented, note := indentJSON(text)
		return newTextPages(indented, "json", note)
	case media.Markdown:
		return newTextPages(text, markdownLanguage, "")
	}
	return newTextPages(text, languageOfFile(file.Name, text), "")
}

// Document writes the start of a document as HTML that needs no script, and says so if there is more.
func Document(w io.Writer, file transcript.File, data []byte) {
	pages := OpenDocument(media.File{Name: file.Name, Type: file.MediaType, Data: data})
	if paged, isTable := pages.(tablePages); isTable {
		pages = tablePages{paged.Table, exportedRows}
	}
	page, m := pages.Page(View{}), markup{w}
	m.add(`<div class="viewer"><div class="viewer-body" tabindex="0" role="group" aria-label="%s">%s</div>`, transcript.Line(file.Name), trusted(page.HTML))
	if page.Note != "" {
		m.add(`<p class="viewer-note">%s</p>`, page.Note)
	}
	if page.Count > 1 {
		m.add(`<p class="viewer-note">%s. Download the file for the rest.</p>`, page.Place)
	}
	m.add("</div>")
}
