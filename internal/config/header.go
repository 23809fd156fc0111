package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const wantHeaders = `must map headers' names to values of one line, as in { Authorization = "Bearer ${MY_TOKEN}" }`

func areHeaders(headers map[string]string) bool {
	for name, value := range headers {
		if !matches(`^[\w.-]+$`, name) || strings.ContainsAny(value, "\r\n") {
			return false
		}
	}
	return true
}

// expandHeaders returns p's headers with each ${VARIABLE} replaced, and nil if it has none.
func (c *Config) expandHeaders(p Provider) (headers map[string]string, err error) {
	headers = maps.Clone(p.headers)
	for _, name := range p.HeaderNames() {
		headers[name] = substitute(headers[name], func(variable string) string {
			if c.env(variable) == "" {
				err = cmp.Or(err, fmt.Errorf("the header %s of %s needs the variable %s, which is not set", name, p.Name, variable))
			}
			return c.env(variable)
		})
		if strings.ContainsFunc(headers[name], func(r rune) bool { return r != '\t' && unicode.IsControl(r) }) {
			err = cmp.Or(err, fmt.Errorf("the header %s of %s holds a line break or another control character: set it again", name, p.Name))
		}
	}
	return headers, err
}

// HeaderNames lists the headers that the config adds to p's requests.
func (p Provider) HeaderNames() []string { return slices.Sorted(maps.Keys(p.headers)) }

// headerVariables lists the variables that the table's headers refer to.
func (t providerTable) headerVariables() (names []string) {
	for _, value := range t.Headers {
		substitute(value, func(variable string) string {
			names = append(names, variable)
			return ""
		})
	}
	return names
}

// providerSecrets finds the secrets in a provider's headers and in the query of its
// URL. It recognises them by their names, as for an MCP server.
func (c *Config) providerSecrets(headers map[string]string, rawURL string) []string {
	if len(headers) == 0 && !strings.Contains(rawURL, "?") {
		return nil
	}
	secrets := mcpTable{Headers: headers, URL: rawURL}.secrets(c.env)
	// Azure's functions and signed URLs have their secrets under these names.
	query, _ := url.ParseQuery(queryOf(rawURL))
	return slices.Concat(secrets, query["code"], query["sig"])
}
