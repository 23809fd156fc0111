package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize/english"

	"agent/internal/browser"
	"agent/internal/media"
	"agent/internal/policy"
	"agent/internal/transcript"
)

const screenshotSchema = `{"type":"object","properties":{"url":{"type":"string"},"width":{"type":"integer"},"height":{"type":"integer"},` +
	`"full_page":{"type":"boolean"}},"required":["url"],"additionalProperties":false}`

const (
	defaultWidth, defaultHeight = 1280, 800
	minViewportSide             = 50
)

// Page is the page that an Action opens in a browser. The harness sets Dial before it calls Run.
type Page struct {
	// Server is the host:port that serves the page. It is empty for a file.
	Server string
	// Dial opens a connection of the page, if the session's rules allow it.
	Dial func(ctx context.Context, address string) (net.Conn, error)
}

type screenshotArgs struct {
	URL      string `json:"url"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	FullPage bool   `json:"full_page"`
}

func screenshotTool(env Env) Tool {
	if env.Browser == nil {
		return Tool{}
	}
	subject := func(arguments json.RawMessage) string {
		var args struct{ URL string }
		_ = json.Unmarshal(arguments, &args) // A malformed call has no subject.
		return Clip(args.URL, maxURLBytes)
	}
	card := transcript.Display{Kind: transcript.ExternalCard}
	return define(Tool{Name: "screenshot", Effects: Reads | Network, Card: card, Subject: subject}, screenshotSchema, env.screenshot)
}

func (env Env) screenshot(ctx context.Context, _ Call, args screenshotArgs) (*Action, error) {
	request := browser.Request{
		Width: cmp.Or(args.Width, defaultWidth), Height: cmp.Or(args.Height, defaultHeight), FullPage: args.FullPage, Start: StartGroup,
	}
	if min(request.Width, request.Height) < minViewportSide || request.Width > browser.MaxWidth || request.Height > browser.MaxHeight {
		return nil, fmt.Errorf("width must be from %d to %d, and height from %[1]d to %[3]d", minViewportSide, browser.MaxWidth, browser.MaxHeight)
	}
	switch target := strings.TrimSpace(args.URL); {
	case target == "" || len(target) > maxURLBytes:
		return nil, fmt.Errorf("url must be a loopback URL or an HTML file's path, of at most %s", media.Size(maxURLBytes))
	case strings.HasPrefix(strings.ToLower(target), "file:"):
		return env.screenshotOfFile(ctx, target, request)
	case strings.Contains(target, "://"):
		return env.screenshotOfServer(target, request)
	case startsWithLoopback(target):
		return env.screenshotOfServer("http://"+target, request)
	default:
		return env.screenshotOfFile(ctx, target, request)
	}
}

// startsWithLoopback reports whether target is a loopback URL without its scheme, such as localhost:3000/about.
func startsWithLoopback(target string) bool {
	u, err := policy.ParseURL("http://" + target)
	return err == nil && policy.IsLoopback(u)
}

func (env Env) screenshotOfServer(target string, request browser.Request) (*Action, error) {
	u, err := fetchable(target)
	if err == nil && !policy.IsLoopback(u) {
		err = errors.New("it is not on this machine; give a URL on localhost, or an HTML file of the workspace")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take a screenshot of %.200q: %w", target, err)
	}
	if ip := net.ParseIP(u.Hostname()); ip.IsUnspecified() { // Servers print 0.0.0.0, which browsers refuse.
		u.Host = strings.TrimSuffix("localhost:"+u.Port(), ":")
	}
	request.URL = u.String()
	if _, fragment, found := strings.Cut(target, "#"); found {
		request.URL += "#" + fragment
	}
	request.Intercept = func(u *url.URL) (*browser.Response, error) { return nil, env.checkServerRequest(u) }
	page := &Page{Server: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))}
	return &Action{
		Needs: []policy.Access{policy.Screenshot(u)}, Page: page,
		Preview: transcript.Preview{Title: "Take a screenshot of " + u.Host, Text: request.URL},
		Run: func(ctx context.Context) (Result, error) {
			// Connecting first saves starting a browser in vain, and lets the user take their time over an approval.
			conn, err := page.Dial(ctx, page.Server)
			if errors.Is(err, syscall.ECONNREFUSED) {
				return Result{}, fmt.Errorf("nothing listens on %s; start the server as a background job, and wait until it is ready", page.Server)
			}
			if err != nil {
				return Result{}, err
			}
			conn.Close()
			return env.takeScreenshot(ctx, page, request, request.URL)
		},
	}, nil
}

// takeScreenshot runs the browser. shown names the page for the model.
func (env Env) takeScreenshot(ctx context.Context, page *Page, request browser.Request, shown string) (Result, error) {
	request.Dial = page.Dial
	shot, err := env.Browser.Screenshot(ctx, request)
	if err != nil {
		return Result{Text: pageReport(describeProblems(shot))}, errors.New(pageReport([]string{err.Error()}))
	}
	kind := media.TypeOf(shot.Image)
	attachment, err := media.Attach(media.File{Name: "screenshot." + strings.TrimPrefix(kind, "image/"), Type: kind, Data: shot.Image})
	if err != nil {
		return Result{Text: pageReport(describeProblems(shot))}, err
	}

	heading := fmt.Sprintf("%s at %d×%d", shown, shot.Width, shot.Height)
	if shot.Status != 0 && (page.Server != "" || shot.Status != http.StatusOK) {
		heading += fmt.Sprintf(", HTTP %d", shot.Status)
	}
	if shot.Title != "" {
		heading += fmt.Sprintf(", titled %.200q", shot.Title)
	}
	problems := describeProblems(shot)
	if problems == nil {
		problems = []string{"The console has no errors."}
	}
	lines := append(append([]string{heading + "."}, describeShot(shot, request)...), problems...)
	switch {
	case !env.Images:
		lines = append(lines, "This model takes no images, so only the user can see the picture.")
	case attachment.Copy != nil:
		lines = append(lines, "You see a copy of at most 2000 px on a side.")
	}
	details := transcript.Details{Count: transcript.Count{N: len(shot.Problems) + shot.Omitted, Unit: "console error"}}
	return Result{Text: pageReport(lines), Media: []media.Attachment{attachment}, Details: details}, nil
}

// describeShot returns a line for each way in which the picture is not simply the whole page that was asked for.
func describeShot(shot browser.Shot, request browser.Request) (lines []string) {
	asked, _ := url.Parse(request.URL)
	if final, err := url.Parse(shot.URL); err == nil && asked != nil && (final.Host != asked.Host || final.Path != asked.Path) {
		lines = append(lines, "It went on to "+shot.URL)
	}
	if shot.Stuck {
		lines = append(lines, "A script kept the page from responding, and was stopped.")
	} else if shot.Unfinished {
		lines = append(lines, "The page did not finish loading in time, and is shown as it was then.")
	}
	if shot.PageHeight > shot.Height && request.FullPage {
		lines = append(lines, fmt.Sprintf("The page is %d px high, and only its top is shown.", shot.PageHeight))
	} else if shot.PageHeight > shot.Height {
		lines = append(lines, fmt.Sprintf("The page is %d px high; full_page shows more.", shot.PageHeight))
	}
	if shot.PageWidth > shot.Width {
		lines = append(lines, fmt.Sprintf("The page is %d px wide, so it scrolls sideways.", shot.PageWidth))
	}
	return lines
}

func describeProblems(shot browser.Shot) (lines []string) {
	if len(shot.Problems) == 0 {
		return nil
	}
	lines = []string{"The console has " + english.Plural(len(shot.Problems)+shot.Omitted, "error", "") + ":"}
	for _, problem := range shot.Problems {
		line := "- " + strings.ReplaceAll(problem.Text, "\n", "\n  ")
		if problem.Count > 1 {
			line += fmt.Sprintf(" (%d times)", problem.Count)
		}
		lines = append(lines, line)
	}
	if shot.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("[%d more are left out.]", shot.Omitted))
	}
	return lines
}

// pageReport joins lines that may come from a page, and names the workspace's files in them by their paths.
func pageReport(lines []string) string {
	return Clip(toUTF8([]byte(strings.ReplaceAll(strings.Join(lines, "\n"), "http://"+siteHost+"/", ""))), maxBody)
}
