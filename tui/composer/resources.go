package composer

import (
	"context"
	"slices"
	"strings"

	"agent/internal/session"
	"agent/tui/list"
	"agent/tui/styled"
)

// listResources asks the MCP servers apart from the listing of files, so that a slow server never holds that up.
func (c *Composer) listResources(ctx context.Context) (then func()) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	resources, _ := session.Call(ctx, c.options.Session, session.ReadResources{}) // the listing of files meets the same error
	return func() {
		m := &c.files
		m.listingResources = false
		if !slices.Equal(m.resources, resources) {
			m.resources = resources
			if m.index != nil {
				m.index = new(*m.index) // A new index makes the menu match again.
			}
		}
		c.matchFiles()
	}
}

// mentionOf returns what follows the @ that names a resource.
func mentionOf(resource session.Resource) string { return resource.Server + ":" + resource.URI }

// withResources adds the resources that match query to the files that do. Those
// that start with a query such as SERVER:PART come first, and the others last.
func withResources(files []list.Item, resources []session.Resource, query string) []list.Item {
	query = strings.ToLower(query)
	server, rest, namesServer := strings.Cut(query, ":")
	var first, last []list.Item
	for _, resource := range resources {
		name := mentionOf(resource)
		item, lower := list.Item{ID: name, Name: name, Detail: styled.New(resource.Title, styled.Dim)}, strings.ToLower(name)
		searched := lower + " " + strings.ToLower(resource.Title)
		switch {
		case lower == query:
			first = slices.Insert(first, 0, item)
		case namesServer && strings.HasPrefix(lower, query):
			first = append(first, item)
		case strings.Contains(searched, query), namesServer && strings.EqualFold(server, resource.Server) && strings.Contains(searched, rest):
			last = append(last, item)
		}
	}
	return slices.Concat(first[:min(len(first), maxMatches)], files, last[:min(len(last), maxMatches)])
}

// insertResource replaces the mention with the resource that has this ID, and reports whether there is one.
// Of a template it inserts the part before the first blank, for the user to finish.
func (c *Composer) insertResource(id string) bool {
	at := slices.IndexFunc(c.files.resources, func(resource session.Resource) bool { return mentionOf(resource) == id })
	if at < 0 {
		return false
	}
	text := "@" + id + " "
	switch start, _, _ := strings.Cut(id, "{"); {
	case c.files.resources[at].IsTemplate:
		text = "@" + start
	case strings.ContainsAny(id, " \t") || strings.ContainsAny(id[len(id)-1:], `.,;:!?)]'`): // Without quotes these would end the mention.
		text = `@"` + id + `" `
	}
	c.draft.ReplaceFrom(c.files.from, text)
	c.edited()
	return true
}
