package harness

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"agent/internal/policy"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
	"agent/store"
)

// maxResources limits the resources that one message includes.
const maxResources = 20

// resource is what @SERVER:URI names.
type resource struct{ server, uri string }

func (res resource) String() string { return res.server + ":" + res.uri }

// findResource returns the resource that a mention means. Unless the mention was quoted,
// the punctuation that follows it in a sentence is left out.
func (r *run) findResource(word string, quoted bool) (resource, bool) {
	server, uri, _ := strings.Cut(word, ":")
	for !quoted && uri != "" {
		trimmed := strings.TrimRight(uri, `.,;:!?'"，。`)
		for _, brackets := range []string{"()", "[]"} {
			if strings.Count(trimmed, brackets[1:]) > strings.Count(trimmed, brackets[:1]) {
				trimmed = strings.TrimSuffix(trimmed, brackets[1:])
			}
		}
		if trimmed == uri || len(uri) > longestMention {
			break
		}
		uri = trimmed
	}
	found := uri != "" && len(uri) <= longestMention && r.Servers != nil && r.Profile.UsesMCP() && r.Servers().Has(server)
	return resource{server, uri}, found
}

// checkResource says why the profile or a rule keeps a resource from the model, if one does.
func (r *run) checkResource(res resource) error {
	name := "mcp__" + res.server + "__resources"
	if !r.offers(name) {
		return fmt.Errorf("the profile's tools do not include %s", name)
	}
	needs := []policy.Access{{Tool: name}}
	if link, err := url.Parse(res.uri); err == nil && link.Scheme == "file" {
		path := filepath.Clean(filepath.FromSlash(link.Path))
		if relative, err := filepath.Rel(r.Workspace, path); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
		needs = append(needs, policy.Access{Tool: "read", Subject: filepath.ToSlash(path), Workspace: r.Workspace})
	}
	if verdict := r.shared.rules().Judge(needs...); verdict.Effect == policy.Deny {
		return fmt.Errorf("the rule %s denies it", verdict.Rule)
	}
	return nil
}

// includeResource commits a notice with as much of a resource as fits in room bytes, or with the reason
// why it is left out. It returns the room that it has used.
func (r *run) includeResource(ctx context.Context, res resource, room int) (used int, err error) {
	var content mcp.Content
	err = r.checkResource(res)
	if err == nil && room <= 0 {
		err = errNoRoom
	}
	if err == nil {
		content, err = r.Servers().ReadResource(ctx, res.server, res.uri)
	}
	if err != nil {
		return 0, cmp.Or(ctx.Err(), r.commit(notIncluded(res.String(), err)))
	}
	text := r.env.Bound(content.Text)
	notice := transcript.Notice{Text: "Included " + res.String() + "."}
	if len(text) > room {
		text = clipMiddle(text, max(room, minCutBytes), "[The middle is left out, to fit the context window.]")
	}
	if len(text) < len(content.Text) {
		notice.Text = "Included a part of " + res.String() + ", which is too long."
	}
	notice.ForModel = fmt.Sprintf("[%s has been read for you from the MCP server %s:]\n%s", res.uri, res.server, text)
	files, blobs := store.Attach(content.Media)
	if len(files) > 0 {
		notice.Files = &files
	}
	return len(text) + len(files)*tokensPerFile*bytesPerToken, r.commit(notice, blobs...)
}
