package render

import (
	"io/fs"
	"strings"

	"agent/assets"
)

// FramePolicy is the content security policy of an HTML document that runs. The document may use what it holds
// and what it computes, and may load nothing.
const FramePolicy = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval' data: blob:; style-src 'unsafe-inline' data: blob:; " +
	"img-src data: blob:; font-src data: blob:; media-src data: blob:; connect-src data: blob:; worker-src data: blob:; " +
	"base-uri about:; form-action 'none'"

// FrameHost returns the document that a sandboxed frame loads first. It waits for the page to post it the HTML to
// run: see assets/web/frame-host.js.
func FrameHost() string {
	return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="` + FramePolicy + `">
<meta http-equiv="X-DNS-Prefetch-Control" content="off">
<title>Sandbox</title>
<style>body > iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0; }</style>
<body>
<script>` + webAssets("frame-host.js") + `</script>
`
}

// webAssets returns the text of the page's files, one after the other. A missing one is a bug, and panics.
func webAssets(names ...string) string {
	var all strings.Builder
	for _, name := range names {
		text, err := fs.ReadFile(assets.Web(), name)
		if err != nil {
			panic(err)
		}
		all.Write(text)
	}
	// A browser hashes an inline script or style after it has turned CRLF into LF.
	return strings.ReplaceAll(all.String(), "\r\n", "\n")
}
