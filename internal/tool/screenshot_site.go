package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"agent/internal/browser"
	"agent/internal/media"
	"agent/internal/policy"
)

const (
	// siteHost is where the browser believes the workspace's files to be. Under .localhost, a page is a secure context.
	siteHost         = "workspace.localhost"
	maxSiteFileBytes = 32 << 20
)

// pageExtensions mark the files that a screenshot can be taken of.
var pageExtensions = []string{".html", ".htm", ".xhtml", ".svg"}

// site serves a page and the files that it loads, as far as the read rules allow. The browser never opens a file itself.
type site struct {
	env  Env
	page resolvedPath
	// root is the workspace, or the added folder that has the page.
	root string
}

func (env Env) screenshotOfFile(ctx context.Context, target string, request browser.Request) (*Action, error) {
	name, suffix, err := env.splitFileTarget(target)
	if err != nil {
		return nil, err
	}
	p, err := env.findExisting(name)
	if err != nil {
		return nil, err
	}
	if index, err := env.resolvePath(filepath.Join(name, "index.html")); err == nil && p.isDir() {
		p = index
	}
	s := site{env: env, page: p, root: env.workFolderOf(p.path)}
	if s.root == "" {
		return nil, fmt.Errorf("%s is outside the workspace; a screenshot can show only the workspace's files", p)
	}
	if !slices.Contains(pageExtensions, strings.ToLower(filepath.Ext(p.path))) {
		return nil, fmt.Errorf("%s is not an HTML or SVG file; give such a file, or a URL such as http://localhost:3000/", p)
	}
	relative, _ := within(s.root, p.path)
	request.URL = (&url.URL{Scheme: "http", Host: siteHost, Path: "/" + filepath.ToSlash(relative)}).String() + suffix
	request.Intercept = s.intercept

	page := &Page{}
	check := func() error {
		_, err := p.statRegular()
		return err
	}
	action, err := env.readAction(ctx, p, "Take a screenshot of "+p.String(), check, func(ctx context.Context) (Result, error) {
		return env.takeScreenshot(ctx, page, request, p.shown+suffix)
	})
	if err != nil {
		return nil, err
	}
	action.Needs, action.Page = []policy.Access{p.access("read"), p.access("screenshot")}, page
	return action, nil
}

// splitFileTarget returns the path in a path or a file: URL, and the query and fragment that follow it.
func (env Env) splitFileTarget(target string) (name, suffix string, err error) {
	name = target
	if p, err := env.resolvePath(target); err != nil || !exists(p.path) { // A file's name may have ? or # in it.
		if at := strings.IndexAny(target, "?#"); at >= 0 {
			name, suffix = target[:at], target[at:]
		}
	}
	if !strings.HasPrefix(strings.ToLower(name), "file:") {
		return name, suffix, nil
	}
	name = strings.TrimPrefix(name[len("file:"):], "//")
	if strings.HasPrefix(name, "localhost/") {
		name = strings.TrimPrefix(name, "localhost")
	}
	if filepath.VolumeName(strings.TrimPrefix(name, "/")) != "" { // as in file:///C:/site
		name = strings.TrimPrefix(name, "/")
	}
	name, err = url.PathUnescape(name)
	return name, suffix, err
}

// workFolderOf returns the workspace or the added folder that a resolved path is in, or "".
func (env Env) workFolderOf(path string) string {
	for _, folder := range append([]string{env.Workspace}, env.AddedFolders...) {
		if _, inside := within(folder, path); inside {
			return folder
		}
	}
	return ""
}

func (s site) intercept(u *url.URL) (*browser.Response, error) {
	if u.Host != siteHost {
		return nil, s.env.checkServerRequest(u)
	}
	p, err := s.locate(u.Path)
	if err != nil {
		return nil, err
	}
	if err := s.checkReadable(p); err != nil {
		return nil, err
	}
	data, err := readSiteFile(p)
	if errors.Is(err, fs.ErrNotExist) {
		return &browser.Response{Status: http.StatusNotFound}, nil
	}
	if err != nil {
		return nil, err
	}
	return &browser.Response{Status: http.StatusOK, Header: map[string]string{"Content-Type": contentType(p.named, data)}, Body: data}, nil
}

// locate returns the file that a URL's path stands for. A built site, such as dist, names its files from its own root,
// so a path that the workspace lacks is also looked for in each folder that the page is in.
func (s site) locate(urlPath string) (resolvedPath, error) {
	if strings.HasSuffix(urlPath, "/") {
		urlPath += "index.html"
	}
	name := filepath.FromSlash(path.Clean("/" + urlPath))
	candidates := []string{filepath.Join(s.root, name)}
	for folder := filepath.Dir(s.page.path); len(folder) > len(s.root); folder = filepath.Dir(folder) {
		candidates = append(candidates, filepath.Join(folder, name))
	}
	candidates = append(candidates, name) // A page that was written to be opened as a file may have absolute paths.
	found := slices.IndexFunc(candidates, func(candidate string) bool { return s.env.workFolderOf(candidate) != "" && exists(candidate) })
	return s.env.resolvePath(candidates[max(found, 0)])
}

// checkReadable fails for a file that read would not show without asking. The page itself has been approved.
func (s site) checkReadable(p resolvedPath) error {
	switch verdict := s.env.Policy.Judge(p.access("read")); {
	case s.env.workFolderOf(p.path) == "":
		return errors.New("it leads outside the workspace")
	case verdict.Effect == policy.Deny:
		return deniedBy(verdict)
	case verdict.Effect == policy.Ask && p.path != s.page.path:
		return errors.New("reading it needs the user's approval")
	}
	if verdict := s.env.Policy.Judge(p.access("screenshot")); verdict.Effect == policy.Deny {
		return deniedBy(verdict)
	}
	return nil
}

func deniedBy(verdict policy.Verdict) error {
	return errors.New("denied by the user's rule " + verdict.Rule)
}

// checkServerRequest fails for a loopback URL that a rule denies, or whose path names a file that the read rules
// withhold. Many development servers hand out any file of the workspace.
func (env Env) checkServerRequest(u *url.URL) error {
	u, err := policy.ParseURL(u.String())
	if err != nil || !policy.IsLoopback(u) {
		return err // The network rules judge another host when the browser connects.
	}
	if verdict := env.Policy.Judge(policy.Screenshot(u)); verdict.Effect == policy.Deny {
		return deniedBy(verdict)
	}
	name := path.Clean(strings.ReplaceAll(u.Path, `\`, "/"))
	absolute := strings.TrimPrefix(name, "/@fs") // Vite's prefix for a file anywhere
	for _, name := range []string{"." + name, absolute} {
		p, err := env.resolvePath(filepath.FromSlash(name))
		if err != nil || !env.Policy.Withholds(p.access("read")) {
			continue
		}
		// A route may have the name of a denied path without being that file.
		if env.Policy.Judge(p.access("read")).Effect != policy.Deny || exists(p.path) && name != "./" && name != "/" {
			return errors.New("it names a file that the read rules withhold")
		}
	}
	return nil
}

func readSiteFile(p resolvedPath) ([]byte, error) {
	f, err := p.open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > maxSiteFileBytes {
		return nil, fmt.Errorf("it is larger than %s", media.Size(maxSiteFileBytes))
	}
	return io.ReadAll(io.LimitReader(f, maxSiteFileBytes))
}

// contentType states UTF-8 only for a file that is valid as that. For any other, the browser goes by the file's
// byte order mark or its own declaration.
func contentType(name string, data []byte) string {
	kind, _, _ := strings.Cut(cmp.Or(mime.TypeByExtension(path.Ext(name)), http.DetectContentType(data)), ";")
	if strings.HasPrefix(kind, "text/") && utf8.Valid(data) {
		return kind + "; charset=utf-8"
	}
	return kind
}
