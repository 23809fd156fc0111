package guest

import (
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"agent/assets"
)

const (
	assetsPath = basePath + "/assets/"
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; " +
		"font-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action 'none'"
)

// page returns the chat page. Its files are read and hashed when it is first asked for.
var page = sync.OnceValue(newBundle)

func servePage(w http.ResponseWriter, title, identity string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", pagePolicy)
	placeholders := strings.NewReplacer("{title}", html.EscapeString(title), "{identity}", html.EscapeString(identity))
	_, _ = placeholders.WriteString(w, page().html) // an error only means that the visitor has disconnected
}

// serveAsset writes nothing unless the request names exactly one of the page's files.
func serveAsset(w http.ResponseWriter, r *http.Request) error {
	name := r.PathValue("file")
	text, found := page().files[name]
	if !found {
		return notFound(w, r)
	}
	header := w.Header()
	header.Set("Content-Type", "text/javascript; charset=utf-8")
	if path.Ext(name) == ".css" {
		header.Set("Content-Type", "text/css; charset=utf-8")
	}
	header.Set("Content-Length", strconv.Itoa(len(text)))
	header.Set("Cache-Control", "public, max-age=31536000, immutable")
	_, _ = io.WriteString(w, text) // an error only means that the visitor has disconnected
	return nil
}

// bundle holds the page's HTML, the files that it links to, and the modules that those import.
type bundle struct {
	html  string
	files map[string]string // by hashed name

	imports *regexp.Regexp
	added   map[string]asset // by source path
	modules []asset          // the files that another file imports
}

type asset struct{ name, integrity string }

func (a asset) attributes(key string) string {
	return fmt.Sprintf(`%s="%s%s" integrity="%s"`, key, assetsPath, a.name, a.integrity)
}

// newBundle rewrites the page's links to hashed file names with integrity attributes. An import statement
// cannot carry an integrity, and the page's policy forbids an inline import map. So each module is preloaded
// with its integrity, and start.js waits for all of them.
func newBundle() *bundle {
	b := &bundle{files: map[string]string{}, added: map[string]asset{}, imports: regexp.MustCompile(`(?m)^import [^;"]*"[^"]+"`)}
	links := regexp.MustCompile(`(href|src)="[^"]+\.(css|js)"`)
	b.html = links.ReplaceAllStringFunc(pageSource("guest/index.html"), func(link string) string {
		key, target, _ := strings.Cut(link, "=")
		return b.add(path.Join("guest", strings.Trim(target, `"`))).attributes(key)
	})
	var preloads strings.Builder
	for _, module := range b.modules {
		fmt.Fprintf(&preloads, "<link rel=\"modulepreload\" %s>\n    ", module.attributes("href"))
	}
	b.html = strings.Replace(b.html, "<script", preloads.String()+"<script", 1)
	return b
}

// add puts a file and its imports in the bundle. The file is hashed after its imports have been renamed, so a change
// to a module renames every file that depends on it. Modules must therefore not import each other in a cycle.
func (b *bundle) add(source string) asset {
	if known, ok := b.added[source]; ok {
		return known
	}
	text := b.imports.ReplaceAllStringFunc(pageSource(source), func(statement string) string {
		names, target, _ := strings.Cut(strings.TrimSuffix(statement, `"`), `"`)
		module := b.add(path.Join(path.Dir(source), target))
		if !slices.Contains(b.modules, module) {
			b.modules = append(b.modules, module)
		}
		return names + `"./` + module.name + `"`
	})
	sum, extension := sha512.Sum384([]byte(text)), path.Ext(source)
	added := asset{
		name:      fmt.Sprintf("%s-%x%s", strings.TrimSuffix(path.Base(source), extension), sum[:8], extension),
		integrity: "sha384-" + base64.StdEncoding.EncodeToString(sum[:]),
	}
	b.added[source], b.files[added.name] = added, text
	return added
}

// pageSource panics if the file is missing, which is a bug.
func pageSource(name string) string {
	text, err := fs.ReadFile(assets.Guest(), name)
	if err != nil {
		panic(err)
	}
	return string(text)
}
