package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"agent/internal/media"
	"agent/internal/policy"
	"agent/internal/transcript"
)

const fetchSchema = `{"type":"object","properties":{"url":{"type":"string"}},"required":["url"],"additionalProperties":false}`

const (
	fetchTimeout = 30 * time.Second
	// maxFetchBytes counts a body after it is decompressed.
	maxFetchBytes = 8 << 20
	maxURLBytes   = 4 << 10
	maxRedirects  = 10
	// maxFailureBytes is how much of an error page the model gets.
	maxFailureBytes = 2 << 10
)

func fetchTool(env Env) Tool {
	card := transcript.Display{Kind: transcript.ProseCard}
	return define(Tool{Name: "fetch", Effects: Reads | Network, Parallel: true, Card: card}, fetchSchema, env.fetch)
}

func (env Env) fetch(_ context.Context, _ Call, args struct{ URL string }) (*Action, error) {
	u, err := fetchable(strings.TrimSpace(args.URL))
	if err != nil {
		return nil, fmt.Errorf("cannot fetch %.200q: %w", args.URL, err)
	}
	return &Action{
		Needs:   []policy.Access{urlAccess(u)},
		Preview: transcript.Preview{Title: "Fetch from " + u.Host, Text: u.String()},
		Run: func(ctx context.Context) (Result, error) {
			ctx, cancel := context.WithTimeoutCause(ctx, fetchTimeout, fmt.Errorf("%s did not finish answering in %s", u.Host, fetchTimeout))
			defer cancel()
			result, err := env.get(ctx, u)
			if err != nil {
				err = cmp.Or(context.Cause(ctx), errors.New(Clip(toUTF8([]byte(err.Error())), 1<<10)))
			}
			result.Details.Count = transcript.Count{N: len(strings.TrimRight(result.Text, "\r\n")), Unit: transcript.ByteUnit}
			return result, err
		},
	}, nil
}

func fetchable(text string) (*url.URL, error) {
	if len(text) > maxURLBytes {
		return nil, fmt.Errorf("it is longer than %s", media.Size(maxURLBytes))
	}
	u, err := policy.ParseURL(text)
	if err != nil {
		return nil, err
	}
	if u.User != nil {
		return nil, errors.New("it has a name or a password before its host; leave that out")
	}
	u.RawQuery = strings.ReplaceAll(strings.ToValidUTF8(u.RawQuery, ""), " ", "%20")
	return u, nil
}

func urlAccess(u *url.URL) policy.Access { return policy.Access{Tool: "fetch", Subject: u.String()} }

// get fetches u. It follows a redirect only if the permission for u covers it: the new URL must have the same
// origin, and the rules must not judge it more strictly.
func (env Env) get(ctx context.Context, u *url.URL) (Result, error) {
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	permitted := min(env.Policy.Judge(urlAccess(u)).Effect, policy.Ask)
	for range maxRedirects {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
		if err != nil {
			return Result{}, err
		}
		request.Close = true
		request.Header.Set("User-Agent", "agent")
		request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
		response, err := client.Do(request)
		if err != nil {
			return Result{}, fmt.Errorf("cannot fetch from %s: %w", u.Host, errors.Unwrap(err))
		}
		location, err := response.Location()
		if err != nil || response.StatusCode/100 != 3 {
			defer response.Body.Close()
			return env.readResponse(ctx, u, response)
		}
		response.Body.Close()
		next, err := fetchable(location.String())
		if err != nil {
			return Result{}, fmt.Errorf("the server redirects to %.200q, which cannot be fetched: %w", location, err)
		}
		if next.Scheme != u.Scheme || next.Host != u.Host || env.Policy.Judge(urlAccess(next)).Effect > permitted {
			return Result{Text: fmt.Sprintf("The server redirects to %s\nThat needs its own permission; fetch it if you want it.", next)}, nil
		}
		u = next
	}
	return Result{}, fmt.Errorf("gave up after %d redirects", maxRedirects)
}

func (env Env) readResponse(ctx context.Context, u *url.URL, response *http.Response) (Result, error) {
	var failure error
	if response.StatusCode/100 != 2 {
		failure = errors.New(strings.TrimSpace(fmt.Sprintf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))))
	}
	data, err := readBody(response)
	if err != nil {
		return Result{}, cmp.Or(failure, err)
	}
	kind := media.TypeOf(data)
	if failure == nil && slices.Contains(media.Model.Types, kind) {
		name := cmp.Or(strings.Trim(transcript.Line(Clip(path.Base(u.Path), 100)), "/."), u.Hostname())
		return env.readMedia(name, bytes.NewReader(data))
	}
	contentType := cmp.Or(response.Header.Get("Content-Type"), kind)
	text := decodeBody(data, contentType)
	if strings.Contains(text[:min(len(text), sniffBytes)], "\x00") {
		return Result{}, cmp.Or(failure, fmt.Errorf("the answer is binary (%s), not text, an image or a PDF; download it with shell", kind))
	}
	if declared, _, _ := mime.ParseMediaType(contentType); declared == "text/html" || declared == "application/xhtml+xml" {
		text = pageText(ctx, text, u)
	}
	if failure != nil {
		return Result{Text: Clip(text, maxFailureBytes)}, failure
	}
	return Result{Text: cmp.Or(env.Bound(text), "(no text; the page may need a browser)")}, ctx.Err()
}

func readBody(response *http.Response) ([]byte, error) {
	tooLarge := fmt.Errorf("the answer is larger than %s; download it with shell", media.Size(maxFetchBytes))
	if response.ContentLength > maxFetchBytes {
		return nil, tooLarge
	}
	// The client asks only for gzip, decompresses it and removes the header. Any encoding that is left is
	// unsupported.
	if coding := response.Header.Get("Content-Encoding"); slices.Contains([]string{"br", "zstd", "deflate"}, coding) {
		return nil, fmt.Errorf("the answer is compressed with %s, which fetch does not read; download it with shell", coding)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxFetchBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the answer broke off: %w", err)
	case len(data) > maxFetchBytes:
		return nil, tooLarge
	}
	return data, nil
}
