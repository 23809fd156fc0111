package cmd

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
)

func newMCP(inv *invocation) *cobra.Command {
	return group("mcp", "List, add and sign in to MCP servers", newMCPList(inv), newMCPAdd(inv), newMCPRemove(inv), newMCPLogin(inv), newMCPLogout(inv))
}

// listedServer is a row of `agent mcp list`. It leaves out a command's arguments, a URL's path and query, and the
// values of variables and headers, because those may hold secrets.
type listedServer struct {
	Name string `json:"name"`
	// Transport is "stdio" or "http".
	Transport string `json:"transport"`
	Program   string `json:"program,omitempty"`
	Address   string `json:"address,omitempty"`
	Origin    string `json:"origin"`
	SignedIn  bool   `json:"signed_in"`
	Problem   string `json:"problem,omitempty"`
}

func listServer(c *config.Config, s config.MCPServer) listedServer {
	row := listedServer{Name: s.Name, Transport: "http", Origin: s.Origin, Problem: s.Problem}
	if len(s.Command) > 0 {
		row.Transport, row.Program = "stdio", s.Command[0]
		if _, err := os.Stat(row.Program); err != nil { // It may be a whole command line, written as one word.
			row.Program, _, _ = strings.Cut(row.Program, " ")
		}
	} else if u, err := url.Parse(s.URL); err == nil && u.Host != "" {
		row.Address, row.SignedIn = u.Scheme+"://"+u.Host, c.SignIn(s).Version() != ""
	}
	return row
}

func newMCPList(inv *invocation) *cobra.Command {
	var asJSON bool
	c := &cobra.Command{
		Use: "list", Short: "List the servers and the file that names each, without starting any", Args: arguments(0),
		RunE: func(*cobra.Command, []string) error { return inv.listServers(asJSON) },
	}
	c.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return c
}

func (inv *invocation) listServers(asJSON bool) error {
	c, err := inv.loadConfig()
	if err != nil {
		return err
	}
	inv.warnUntrusted(c)
	rows := []listedServer{}
	for _, s := range c.MCP {
		rows = append(rows, listServer(c, s))
	}
	if asJSON {
		return json.NewEncoder(inv.Out).Encode(rows)
	}
	if len(rows) == 0 {
		inv.Note("There is no MCP server. `agent mcp add` adds one.")
		return nil
	}
	table := tabwriter.NewWriter(inv.Out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tSERVER\tFROM")
	for _, row := range rows {
		about := row.Program + row.Address
		switch {
		case row.Problem != "":
			about = "cannot start: " + row.Problem
		case row.SignedIn:
			about += " (signed in)"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", transcript.Line(row.Name), transcript.Line(about), transcript.Line(row.Origin))
	}
	return table.Flush()
}

func newMCPRemove(inv *invocation) *cobra.Command {
	var scope string
	c := &cobra.Command{
		Use: "remove NAME", Short: "Remove a server that `agent mcp add` added, and its sign-in", Args: arguments(1),
		ValidArgsFunction: inv.completeServers(func(c *config.Config, s config.MCPServer) bool {
			return slices.ContainsFunc(addedServers(c, ""), func(added config.MCPServer) bool { return added.Name == s.Name })
		}),
		RunE: func(c *cobra.Command, args []string) error { return inv.removeServer(c.Context(), args[0], scope) },
	}
	addScopeFlag(c, &scope, "", "remove it from this `SCOPE` only: user or local")
	return c
}

// addedServers returns the added servers of a scope or, if that is empty, the local ones and then the user's.
func addedServers(c *config.Config, scope string) []config.MCPServer {
	if scope != "" {
		return c.AddedServers(config.Scope(scope))
	}
	return slices.Concat(c.AddedServers(config.LocalScope), c.AddedServers(config.UserScope))
}

func (inv *invocation) removeServer(ctx context.Context, name, scope string) error {
	if err := checkScope(scope); err != nil {
		return err
	}
	c, err := inv.loadConfig()
	if err != nil {
		return err
	}
	added := slices.DeleteFunc(slices.Clone(addedServers(c, scope)), func(s config.MCPServer) bool { return s.Name != name })
	switch len(added) {
	case 0:
		s, err := findServer(c, name)
		if err != nil {
			return err
		}
		return usage("nothing was removed: %s comes from %s, so take it out of that file", name, s.Origin)
	case 2:
		return usage("nothing was removed: %s is in both scopes, so choose --scope local or --scope user", name)
	}
	if err := os.Remove(added[0].Origin); err != nil {
		return err
	}
	inv.Say("Removed the MCP server %s.", name)
	_, err = mcp.Logout(ctx, c.SignIn(added[0]))
	if err != nil {
		return fmt.Errorf("its sign-in: %w", err)
	}
	return nil
}

func findServer(c *config.Config, name string) (config.MCPServer, error) {
	i := slices.IndexFunc(c.MCP, func(s config.MCPServer) bool { return s.Name == name })
	if i < 0 {
		return config.MCPServer{}, usage("there is no MCP server %q: see `agent mcp list`", name)
	}
	return c.MCP[i], nil
}

// completeServers offers the names of the servers that a command applies to.
func (inv *invocation) completeServers(applies func(*config.Config, config.MCPServer) bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		c, err := inv.loadConfig()
		if err != nil || len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		for _, s := range c.MCP {
			if applies(c, s) {
				names = append(names, s.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
