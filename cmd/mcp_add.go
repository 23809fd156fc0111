package cmd

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/tool/mcp"
)

type mcpAddOptions struct {
	*invocation
	scope, transport, url string
	variables, headers    []string
	oauth                 config.OAuth
	hasClientSecret       bool
}

func newMCPAdd(inv *invocation) *cobra.Command {
	o := &mcpAddOptions{invocation: inv}
	c := &cobra.Command{
		Use:   "add NAME (URL | -- COMMAND...)",
		Short: "Add a server",
		Long: `Add an MCP server, which is reached at a URL or started as a command. Nothing is
contacted or started now, and config.toml is not changed. Write a secret as
'${VARIABLE}', in single quotes, to have it read from the environment at each start.`,
		Example: `  agent mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  agent mcp add notes --env 'NOTES_TOKEN=${NOTES_TOKEN}' -- uvx notes-server
  agent mcp add tracker https://mcp.example.com/mcp
  agent mcp add search https://example.com/mcp --header 'X-Api-Key: ${SEARCH_KEY}'`,
		RunE: func(c *cobra.Command, args []string) error { return o.run(c.Context(), args, c.ArgsLenAtDash()) },
	}
	flags := c.Flags()
	flags.StringArrayVarP(&o.variables, "env", "e", nil, "give the command a variable, as `NAME=VALUE`; repeat for more")
	flags.StringArrayVarP(&o.headers, "header", "H", nil, "send a header to the URL, as `'Name: value'`; repeat for more")
	flags.StringVarP(&o.transport, "transport", "t", "", "`stdio`, http or sse; the arguments tell which, so it can be left out")
	flags.StringVar(&o.url, "url", "", "the `URL`, in place of the argument")
	flags.StringVar(&o.oauth.ClientID, "client-id", "", "sign in as the OAuth client `ID`, which you have registered")
	flags.BoolVar(&o.hasClientSecret, "client-secret", false, "ask for that client's secret, or take it from MCP_CLIENT_SECRET")
	flags.IntVar(&o.oauth.CallbackPort, "callback-port", 0, "the `PORT` in that client's address, http://localhost:PORT/callback")
	addScopeFlag(c, &o.scope, string(config.UserScope), "the `SCOPE`: user for every workspace, or local for this one")
	_ = c.RegisterFlagCompletionFunc("transport", cobra.FixedCompletions([]string{"stdio", "http", "sse"}, cobra.ShellCompDirectiveNoFileComp))
	c.SetFlagErrorFunc(func(c *cobra.Command, err error) error {
		return usage("%w: put -- before the server's command, or see `%s --help`", err, c.CommandPath())
	})
	return c
}

func addScopeFlag(c *cobra.Command, scope *string, usual, about string) {
	c.Flags().StringVarP(scope, "scope", "s", usual, about)
	_ = c.RegisterFlagCompletionFunc("scope", cobra.FixedCompletions([]string{string(config.UserScope), string(config.LocalScope)}, cobra.ShellCompDirectiveNoFileComp))
}

func checkScope(scope string) error {
	switch config.Scope(scope) {
	case "", config.UserScope, config.LocalScope:
		return nil
	case "project":
		return usage("`agent mcp` changes no file of the project: edit .mcp.json or .agent/config.toml, or use --scope local")
	}
	return usage("--scope must be user or local")
}

// run takes the arguments, and how many of them came before "--", or -1.
func (o *mcpAddOptions) run(ctx context.Context, args []string, dash int) error {
	if err := checkScope(o.scope); err != nil {
		return err
	}
	server, err := o.server(args, dash)
	if err != nil {
		return err
	}
	c, err := o.loadConfig()
	if err != nil {
		return err
	}
	if o.hasClientSecret {
		server.OAuth.ClientSecret, err = o.readClientSecret(ctx)
		if err != nil {
			return err
		}
	}
	name, scope := args[0], config.Scope(o.scope)
	if scope != config.LocalScope && len(server.Command) > 0 {
		server.Command = o.anchor(server.Command)
	}
	path, err := c.AddServer(name, scope, server)
	if errors.Is(err, config.ErrBadServer) {
		return usage("%w", err)
	}
	if err != nil {
		return err
	}
	where := "every workspace"
	if scope == config.LocalScope {
		where = "this workspace"
	}
	o.Say("Added the MCP server %s for %s, in %s.", name, where, path)
	return o.advise(name, path)
}

// server makes a server of the arguments and the flags. No error repeats a value, which may be a secret.
func (o *mcpAddOptions) server(args []string, dash int) (s config.NewServer, err error) {
	for len(o.variables) > 0 && dash > 1 && isAssignment(args[dash-1]) { // One --env may have several, as in Claude Code.
		o.variables = append(o.variables, args[dash-1])
		args, dash = slices.Concat(args[:dash-1], args[dash:]), dash-1
	}
	if o.url != "" && len(args) == 1 && dash < 0 {
		args = append(args, o.url)
	} else if o.url != "" || len(args) < 2 || dash == 0 || dash > 2 {
		return s, usage("use `agent mcp add NAME URL`, or `agent mcp add NAME -- COMMAND...`")
	}
	looksRemote := strings.HasPrefix(args[1], "http://") || strings.HasPrefix(args[1], "https://")
	switch transport := strings.ToLower(o.transport); {
	case !slices.Contains([]string{"", "stdio", "http", "streamable-http", "sse"}, transport):
		return s, usage("--transport must be stdio, http or sse")
	case transport == "stdio" && looksRemote:
		return s, usage("--transport stdio takes a command, not a URL")
	case looksRemote || o.url != "" || transport != "" && transport != "stdio" || dash < 0 && strings.Contains(args[1], "://"):
		if len(args) > 2 {
			return s, usage("a URL takes no more arguments: put --header before each header")
		}
		s.URL = args[1]
	case dash < 0 && len(args) == 2 && transport == "":
		return s, usage("a URL starts with http:// or https://, and a command follows --, as in `agent mcp add NAME -- COMMAND`")
	case isAssignment(args[1]):
		return s, usage("a command cannot start with a variable: put --env before each")
	default:
		s.Command = args[1:]
	}
	s.OAuth = o.oauth
	s.Env, err = pairs(o.variables, "=", "--env takes NAME=VALUE")
	if err != nil {
		return s, err
	}
	s.Headers, err = pairs(o.headers, ":", "--header takes 'Name: value'")
	for name, value := range s.Headers {
		s.Headers[name] = strings.TrimSpace(value)
	}
	return s, err
}

func isAssignment(word string) bool {
	name, _, found := strings.Cut(word, "=")
	return found && !strings.ContainsAny(name, `/\ `)
}

func pairs(texts []string, separator, advice string) (map[string]string, error) {
	all := map[string]string{}
	for _, text := range texts {
		name, value, found := strings.Cut(text, separator)
		if !found {
			return nil, usage("%s", advice)
		}
		all[strings.TrimSpace(name)] = value
	}
	return all, nil
}

// anchor makes a command's relative paths to files absolute. The server runs in each workspace, where the same
// path would name another file, which nobody has trusted. A folder such as "." is left to mean the workspace's.
func (o *mcpAddOptions) anchor(command []string) []string {
	anchored := slices.Clone(command)
	for i, word := range command {
		if i == 0 && filepath.Base(word) == word { // The program is looked up in PATH.
			continue
		}
		path, err := filepath.Abs(o.path(word))
		if stat, statErr := os.Stat(path); err == nil && statErr == nil && stat.Mode().IsRegular() && strings.ContainsAny(word, `./\`) {
			anchored[i] = path
		}
	}
	return anchored
}

func (o *mcpAddOptions) readClientSecret(ctx context.Context) (string, error) {
	secret := strings.TrimSpace(o.env.Get("MCP_CLIENT_SECRET"))
	switch {
	case secret != "":
		return secret, nil
	case !console.IsTerminal(o.In):
		return "", usage("--client-secret needs a terminal to ask on, or the variable MCP_CLIENT_SECRET")
	}
	secret, err := o.AskSecret(ctx, "The client's secret (not shown): ")
	return strings.TrimSpace(secret), err
}

// advise says what the server that was just saved in path still needs.
func (o *mcpAddOptions) advise(name, path string) error {
	c, err := o.loadConfig()
	if err != nil {
		return err
	}
	switch s, err := findServer(c, name); {
	case err != nil:
		o.Note("agent: this workspace's config turns %s off.", name)
	case s.Origin != path:
		o.Note("agent: in this workspace, the server %s in %s beats it.", name, s.Origin)
	case s.Problem != "":
		o.Note("agent: it cannot start yet: %s.", s.Problem)
	case mcp.CheckLogin(s) == nil:
		o.Say("If it needs a sign-in, run `agent mcp login %s`.", name)
	}
	return nil
}
