package cmd

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"agent/companion"
	"agent/internal/config"
	"agent/internal/tool/mcp"
)

type mcpLoginOptions struct {
	*invocation
	scopes    []string
	noBrowser bool
}

func newMCPLogin(inv *invocation) *cobra.Command {
	o := &mcpLoginOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "login NAME",
		Short: "Sign in to a server, in a browser",
		Long: `Sign in to an MCP server with OAuth. BROWSER chooses the browser. Over SSH, open the
link on your own computer, and paste the address that the browser ends up at.
An agent that is running picks the sign-in up by itself.`,
		Args:              arguments(1),
		ValidArgsFunction: inv.completeServers(func(_ *config.Config, s config.MCPServer) bool { return mcp.CheckLogin(s) == nil }),
		RunE:              func(c *cobra.Command, args []string) error { return o.run(c.Context(), args[0]) },
	}
	c.Flags().StringSliceVar(&o.scopes, "scopes", nil, "also ask for these `SCOPES`, with commas between them")
	c.Flags().BoolVar(&o.noBrowser, "no-browser", false, "only print the link")
	return c
}

// loadServer finds a server in the workspace's config.
func (inv *invocation) loadServer(name string) (*config.Config, config.MCPServer, error) {
	c, err := inv.loadConfig()
	if err != nil {
		return nil, config.MCPServer{}, err
	}
	s, err := findServer(c, name)
	if err != nil {
		inv.warnUntrusted(c)
	}
	return c, s, err
}

func (o *mcpLoginOptions) run(ctx context.Context, name string) error {
	c, server, err := o.loadServer(name)
	if err != nil {
		return err
	}
	if err := mcp.CheckLogin(server); err != nil {
		return usage("cannot sign in to %s: %w", name, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pasted := make(chan string)
	login := mcp.Login{
		Server: server, Stored: c.SignIn(server), Scopes: o.scopes, Pasted: pasted,
		Reject: func(err error) { o.Note("agent: %v", err) },
		Show: func(link string) {
			o.Say("To sign in to %s at %s, open this link:", name, listServer(c, server).Address)
			o.Say("%s", link)
			if !o.noBrowser && companion.OpenBrowser(link, c.WithoutKeys(o.env)) {
				o.Say("It has been opened in your browser.")
			}
			o.Say("If the browser ends on a page that it cannot load, as it does over SSH, paste that page's address here.")
			go o.readLines(ctx, pasted)
		},
	}
	place, err := login.Run(ctx)
	if err != nil {
		return fmt.Errorf("cannot sign in to %s: %w", name, err)
	}
	o.Say("Signed in to %s. The tokens are in %s.", name, place.Name)
	o.noteRefusal(place)
	return nil
}

// readLines passes on the lines of stdin that are not blank. A read cannot be stopped, so the last one is left to
// end with the process.
func (o *mcpLoginOptions) readLines(ctx context.Context, lines chan<- string) {
	for scanner := bufio.NewScanner(o.In); scanner.Scan(); {
		if strings.TrimSpace(scanner.Text()) == "" {
			continue
		}
		select {
		case lines <- scanner.Text():
		case <-ctx.Done():
			return
		}
	}
}

func newMCPLogout(inv *invocation) *cobra.Command {
	return &cobra.Command{
		Use: "logout NAME", Short: "Delete a server's stored tokens", Args: arguments(1),
		ValidArgsFunction: inv.completeServers(func(c *config.Config, s config.MCPServer) bool { return c.SignIn(s).Version() != "" }),
		RunE:              func(c *cobra.Command, args []string) error { return inv.logout(c.Context(), args[0]) },
	}
}

func (inv *invocation) logout(ctx context.Context, name string) error {
	c, server, err := inv.loadServer(name)
	if err != nil {
		return err
	}
	switch existed, err := mcp.Logout(ctx, c.SignIn(server)); {
	case err != nil:
		return fmt.Errorf("the sign-in to %s: %w", name, err)
	case existed:
		inv.Say("Signed out of %s.", name)
	case server.Problem != "": // Its URL may be incomplete, and a sign-in is found by that.
		return usage("cannot sign out of %s: %s", name, server.Problem)
	default:
		inv.Say("You are not signed in to %s.", name)
	}
	return nil
}
