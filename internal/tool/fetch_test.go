package tool

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"agent/internal/policy"
)

func (b *bench) serve(handler http.HandlerFunc) (origin string) {
	server := httptest.NewServer(handler)
	b.Cleanup(server.Close)
	return server.URL
}

// site serves one body, and returns the arguments that fetch it.
func (b *bench) site(contentType, body string) object {
	return object{"url": b.serve(func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Content-Type"] = []string{contentType}
		_, _ = io.WriteString(w, body)
	}) + "/dir/page"}
}

func TestFetchAsksAndShowsWhatItWillGet(t *testing.T) {
	b := newBench(t, nil)
	action := b.prepared("fetch", object{"url": " HTTPS://Bücher.Example:443/a b?c d#e"})
	b.judged(action, policy.Ask)
	if want := "https://xn--bcher-kva.example/a%20b?c%20d"; action.Preview.Text != want || action.Needs[0].Subject != want {
		t.Errorf("prepared %+v", action)
	}
	for text, want := range map[string]string{
		"file:///a": "https://", "site.example/a": "https://", "": "https://", "https://a.example@b.example/": "password",
		"https://a.example/\x1b": "control", "https://a.example/" + strings.Repeat("a", 5000): "longer",
	} {
		_, err := b.prepare("fetch", object{"url": text})
		b.says(fmt.Sprint(err), want)
	}
}

func TestFetchGivesHTMLAsMarkdown(t *testing.T) {
	b := newBench(t, nil)
	args := b.site("text/html", `<head><style>p{}</style><script>run()</script></head><h1><a href="#top">Title</a></h1><svg><title/><text>icon</text></svg>
		<p>See <a href="other">snake_case</a> &amp; a &lt; b.<pre><code class="language-go">a &lt; b</code></pre>
		<table><tr><th>k<th>v<tr><td>a<td>1</table>`)
	link := strings.Replace(args["url"].(string), "page", "other", 1)
	b.gives("fetch", args, "# Title\n\nSee [snake_case]("+link+") & a &lt; b.\n\n```\na < b\n```\n\n| k | v |\n|---|---|\n| a | 1 |")
	b.gives("fetch", b.site("text/html", "<script>run()</script>"), "(no text; the page may need a browser)")
}

func TestFetchDecodesText(t *testing.T) {
	b := newBench(t, nil)
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range []struct{ contentType, body, want string }{
		{"application/json", `{"a":"<b>é</b>"}`, `{"a":"<b>é</b>"}`},
		{"text/plain; charset=iso-8859-1", "caf\xE9", "café"},
		{"text/plain", "\xFF\xFEh\x00i\x00", "hi"},
		{"text/plain", "\uFEFFhi", "hi"},
		{"text/html", `<meta charset="shift_jis"><p>` + "\x93\xfa\x96\x7b", "日本"},
		{"text/html", padding + "<p>café", "café"},
		{"Text/HTML; charset", "<p>hi", "hi"},
		{"", "<html><p>hi", "hi"},
	} {
		b.gives("fetch", b.site(c.contentType, c.body), c.want)
	}
}

func TestFetchGivesPicturesAndRefusesOtherBytes(t *testing.T) {
	b := newBench(t, nil)
	var picture bytes.Buffer
	b.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	for body, want := range map[string]string{picture.String(): "image/png", "%PDF-1.4\n%%EOF\n": "application/pdf"} {
		if result, err := b.call("fetch", b.site("application/octet-stream", body)); err != nil || result.Media[0].Type != want {
			t.Errorf("got %q, %v", result.Text, err)
		}
	}
	b.fails("fetch", b.site("application/zip", "PK\x03\x04\x00\x00"), "binary", "shell")
	b.env.Images = false
	b.fails("fetch", b.site("image/png", picture.String()), "takes no images")
}

func TestALongPageIsCutAndSaved(t *testing.T) {
	b := newBench(t, nil)
	body := strings.Repeat("a line\n", 50000)
	saved, err := os.ReadFile(regexp.MustCompile(`All of it is in (.*)\]`).FindStringSubmatch(b.text("fetch", b.site("text/plain", body)))[1])
	if string(saved) != body {
		t.Errorf("saved %d bytes, %v", len(saved), err)
	}
}

func TestFetchFollowsOnlyRedirectsThatItsPermissionCovers(t *testing.T) {
	b := newBench(t, nil)
	other := b.serve(func(http.ResponseWriter, *http.Request) { t.Error("another origin was reached") })
	origin := b.serve(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case r.FormValue("to") != "":
			http.Redirect(w, r, r.FormValue("to"), http.StatusMovedPermanently)
		default:
			fmt.Fprint(w, "arrived")
		}
	})
	via := func(to string) object { return object{"url": origin + "/docs/?to=" + url.QueryEscape(to)} }
	b.gives("fetch", via("/private/a"), "arrived")
	b.says(b.text("fetch", via(other+"/a")), "redirects to "+other+"/a\n")
	b.fails("fetch", via("file:///a"), "cannot be fetched")
	b.fails("fetch", via("/loop"), "10 redirects")

	b.rules([]string{"fetch(" + origin + "/docs/*)"}, nil)
	b.gives("fetch", via("/docs/a"), "arrived")
	b.says(b.text("fetch", via("/private/a")), "its own permission")
	b.rules(nil, []string{"fetch(" + origin + "/private/*)"})
	b.says(b.text("fetch", via("/private/a")), "its own permission")
}

func TestFetchIsBoundedAndSaysWhatWentWrong(t *testing.T) {
	b := newBench(t, nil)
	ctx, cancel := context.WithCancel(t.Context())
	origin := b.serve(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			w.Header().Set("Content-Encoding", "gzip")
			for packed, err := gzip.NewWriter(w), error(nil); err == nil && r.Context().Err() == nil; {
				_, err = packed.Write(make([]byte, 1<<20))
				_ = packed.Flush()
			}
		case "/cut":
			w.Header().Set("Content-Length", "10")
		case "/stalled":
			w.(http.Flusher).Flush()
			cancel()
			<-r.Context().Done()
		default:
			http.Error(w, "try /v2", http.StatusNotFound)
		}
	})
	b.fails("fetch", object{"url": origin + "/endless"}, "larger than 8.0 MiB")
	b.fails("fetch", object{"url": origin + "/cut"}, "broke off")
	result, err := b.call("fetch", object{"url": origin})
	b.says(fmt.Sprint(result.Text, err), "try /v2", "404 Not Found")
	if _, err := b.prepared("fetch", object{"url": origin + "/stalled"}).Run(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAPageMadeToGrowStaysCheapAndKeepsItsWords(t *testing.T) {
	repeat := strings.Repeat
	var unclosed string
	for i := range 400 {
		unclosed += fmt.Sprintf("<b id=%d>", i)
	}
	at, _ := url.Parse("https://site.example/" + repeat("a", 4000) + "/")
	for name, page := range map[string]string{
		"deep":      repeat("<div>", 1e6),
		"quotes":    repeat("<blockquote>", 400) + "<pre>" + repeat("a\n", 1e5),
		"lists":     repeat("<ol start=999999999999999999><li>", 20) + "<pre>" + repeat("a\n", 1e4),
		"reopened":  "<p>" + unclosed + repeat("<p>a", 9e4),
		"hidden":    "<p>" + unclosed + "<table>" + repeat("</b>", 400) + "</table>" + repeat("<p>a", 9e4),
		"spans":     "<table>" + repeat("<tr><td colspan=99999 rowspan=99999>a", 100) + "</table>",
		"ragged":    "<table><tr>" + repeat("<td>a", 2e4) + repeat("<tr><td>a", 2e4) + "</table>",
		"links":     repeat("<a href=b>a</a> ", 5e4),
		"long link": "<a href=" + repeat("b", 1e5) + ">" + repeat("a<br>", 2e4) + "</a>",
		"joined":    repeat(repeat("a", 50)+"</x>", 1e5),
		"siblings":  repeat("<b>a</b>", 9e4),
		"alike":     "<p><a>" + repeat("<b><i><code>", 9) + repeat("<p>a", 9e4),
		"wide":      repeat("<p>a", 9e4),
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			text := pageText(t.Context(), page+"the end", at)
			runtime.ReadMemStats(&after)
			if used := after.TotalAlloc - before.TotalAlloc; used > 512<<20 || !strings.Contains(text, "the end") {
				t.Errorf("allocated %d MiB for %q", used>>20, Clip(text, 100))
			}
		})
	}
}

// The race detector is what checks the most here.
func TestParallelToolsRunSideBySide(t *testing.T) {
	b := newBench(t, map[string]string{"a": "x\n"})
	calls := map[string]object{"read": {"path": "a"}, "grep": {"pattern": "x"}, "glob": {"pattern": "*"}, "fetch": b.site("text/html", "<p>x")}
	var running sync.WaitGroup
	defer running.Wait()
	for _, tool := range BuiltIn(b.env) {
		if tool.Parallel != (calls[tool.Name] != nil || tool.Name == "channel_list") {
			t.Fatalf("%s has Parallel %v", tool.Name, tool.Parallel)
		}
	}
	for name, args := range calls {
		want := b.text(name, args)
		for range 4 {
			running.Go(func() { b.gives(name, args, want) })
		}
	}
}
