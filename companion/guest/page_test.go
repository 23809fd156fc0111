package guest

import (
	"crypto/sha512"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func served(w http.ResponseWriter, name string) bool {
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.SetPathValue("file", name)
	return serveAsset(w, r) == nil
}

func TestThePageVouchesForEachFileThatItLoadsAndServesNoOther(t *testing.T) {
	shell := httptest.NewRecorder()
	servePage(shell, "Chat", "support")
	text := shell.Body.String()
	vouched := map[string]bool{}
	var imported [][]string
	links := regexp.MustCompile(`(?:href|src)="/api/channels/web/assets/([^"]+)" integrity="sha384-([^"]+)"`).FindAllStringSubmatch(text, -1)
	for _, link := range links {
		name, file := link[1], httptest.NewRecorder()
		vouched[name] = served(file, name)
		if sum := sha512.Sum384(file.Body.Bytes()); base64.StdEncoding.EncodeToString(sum[:]) != link[2] {
			t.Errorf("%s does not match its integrity", name)
		}
		want := map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8"}[path.Ext(name)]
		if header := file.Header(); header.Get("Content-Type") != want || !strings.Contains(header.Get("Cache-Control"), "immutable") {
			t.Errorf("%s has the headers %v", name, header)
		}
		imported = append(imported, regexp.MustCompile(`(?m)from "([^"]+)";$`).FindAllStringSubmatch(file.Body.String(), -1)...)
	}
	if tags := strings.Count(text, "<link") + strings.Count(text, "<script"); tags != len(links) || len(imported) == 0 {
		t.Fatalf("%d of %d tags have an integrity, and their files have %d imports", len(links), tags, len(imported))
	}
	for _, target := range imported {
		if !vouched[strings.TrimPrefix(target[1], "./")] {
			t.Errorf("%s is imported, and not preloaded with an integrity", target[1])
		}
	}
	for name := range page().files {
		if !vouched[name] || strings.HasPrefix(name, "api-") {
			t.Errorf("%s is served, and is not the guest page's", name)
		}
	}
	for _, name := range []string{"", "index.html", "chat.js", "api.js", "../web/api.js", strings.ToUpper(links[0][1])} {
		if w := httptest.NewRecorder(); served(w, name) || w.Body.Len() > 0 {
			t.Errorf("%q is served", name)
		}
	}
}

func TestThePagesTitleAndRouteStayText(t *testing.T) {
	w := httptest.NewRecorder()
	servePage(w, "Q&A <b>{identity}", `a"b`)
	for _, want := range []string{"<title>Q&amp;A &lt;b&gt;{identity}</title>", `data-identity="a&#34;b"`} {
		if !strings.Contains(w.Body.String(), want) {
			t.Errorf("no %s in:\n%s", want, w.Body)
		}
	}
}
