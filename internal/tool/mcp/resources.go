package mcp

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/crash"
	"agent/internal/session"
	"agent/internal/transcript"
)

// The most resources and templates that are listed of one server, and the longest URI among them.
const (
	maxResources = 1000
	maxURIBytes  = 2048
)

// Resources lists the resources and the templates of each server that answers before ctx ends.
func (s *Servers) Resources(ctx context.Context) []session.Resource {
	lists := make([][]session.Resource, len(s.servers))
	views, _ := s.snapshot()
	var wg sync.WaitGroup
	for i, srv := range s.servers {
		if views[i].late {
			continue
		}
		wg.Go(func() {
			defer crash.Guard()
			if v, err := srv.awaitStart(ctx); err == nil && v.session != nil && v.session.hasResources() {
				lists[i] = srv.listResources(ctx, v.session)
			}
		})
	}
	wg.Wait()
	return slices.Concat(lists...)
}

func (s *connection) hasResources() bool {
	can := s.InitializeResult().Capabilities
	return can != nil && can.Resources != nil
}

// listResources ignores errors, since the list only serves completion, and many servers refuse to list templates.
func (srv *server) listResources(ctx context.Context, s *connection) (list []session.Resource) {
	add := func(uri, title string, isTemplate bool) {
		if uri != "" && len(uri) <= maxURIBytes && transcript.Line(uri) == uri {
			list = append(list, session.Resource{Server: srv.Name, URI: uri, Title: oneLine(title), IsTemplate: isTemplate})
		}
	}
	resources, _ := readPages(maxResources, func(cursor string) ([]*sdk.Resource, string, error) {
		page, err := s.ListResources(ctx, &sdk.ListResourcesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Resources, page.NextCursor, nil
	})
	for _, resource := range resources {
		add(resource.URI, cmp.Or(resource.Title, resource.Name), false)
	}
	templates, _ := readPages(maxResources, func(cursor string) ([]*sdk.ResourceTemplate, string, error) {
		page, err := s.ListResourceTemplates(ctx, &sdk.ListResourceTemplatesParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.ResourceTemplates, page.NextCursor, nil
	})
	for _, template := range templates {
		add(template.URITemplate, cmp.Or(template.Title, template.Name), true)
	}
	return list
}

// Has reports whether a server of that name is configured.
func (s *Servers) Has(name string) bool { return s.find(name) != nil }

func (s *Servers) find(name string) *server {
	for _, srv := range s.servers {
		if srv.Name == name {
			return srv
		}
	}
	return nil
}

// ReadResource returns a resource's content. It waits for a server that is starting. The caller limits the text's length.
func (s *Servers) ReadResource(ctx context.Context, server, uri string) (Content, error) {
	srv := s.find(server)
	if srv == nil {
		return Content{}, fmt.Errorf("no MCP server is named %q", server)
	}
	var answer *sdk.ReadResourceResult
	err := srv.request(ctx, &caller{}, func(ctx context.Context, s *connection) (err error) {
		if s.hasResources() {
			answer, err = s.ReadResource(ctx, &sdk.ReadResourceParams{URI: uri})
		}
		return err
	})
	if err != nil {
		return Content{}, err
	}
	if answer == nil {
		return Content{}, fmt.Errorf("the MCP server %s has no resources", server)
	}
	var parts []sdk.Content
	for _, resource := range answer.Contents {
		parts = append(parts, &sdk.EmbeddedResource{Resource: resource})
	}
	return srv.convertContent(strings.TrimSuffix(path.Base(uri), path.Ext(uri)), parts), nil
}
