package stdio

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"agent/internal/redact"
	"agent/internal/tool"
	"agent/internal/transcript"
)

// Secrets redacts the values that a server or a program was configured with, since its output may repeat them.
type Secrets struct {
	// Possible redacts every configured value of 6 bytes or more. Use it for error messages.
	Possible *strings.Replacer
	// Certain redacts only values with a credential's name. Use it for results, where a value such as a
	// folder's path has to come through.
	Certain *strings.Replacer
}

// SecretsOf collects the secrets in a command, its environment, and any headers and URLs.
func SecretsOf(command, env []string, headers map[string]string, urls ...string) Secrets {
	var possible, certain []string
	add := func(name, value string) {
		values := []string{value, url.QueryEscape(value)}
		if _, token, ok := strings.Cut(value, " "); ok { // as in "Bearer TOKEN"
			values = append(values, token)
		}
		possible = append(possible, values...)
		if isCredentialName(name) {
			certain = append(certain, values...)
		}
	}
	addURL := func(text string) {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" {
			return
		}
		password, _ := u.User.Password()
		add("password", cmp.Or(password, u.User.Username()))
		for name, values := range u.Query() {
			for _, value := range values {
				add(name, value)
			}
		}
		for segment := range strings.SplitSeq(u.Path, "/") {
			add("", segment)
		}
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		add(name, value)
		addURL(value)
	}
	for name, value := range headers {
		add(name, value)
	}
	for _, text := range urls {
		addURL(text)
	}
	flag := ""
	for _, word := range command {
		// An argument counts as in "--token=VALUE" and "--token VALUE".
		if name, value, ok := strings.Cut(word, "="); ok && isCredentialName(name) {
			add(name, value)
		} else if strings.HasPrefix(flag, "-") && isCredentialName(flag) && !strings.Contains(flag, "=") {
			add(flag, word)
		}
		addURL(word)
		flag = word
	}
	const mark = "[hidden]"
	return Secrets{Possible: redact.Replacer(possible, 6, mark), Certain: redact.Replacer(certain, 8, mark)}
}

func isCredentialName(name string) bool {
	return slices.ContainsFunc([]string{"key", "token", "secret", "pass", "auth", "cookie"}, func(word string) bool {
		return strings.Contains(strings.ToLower(name), word)
	})
}

// Line makes a message one short, printable line without secrets.
func (s Secrets) Line(message string) string {
	return tool.Clip(transcript.Line(s.Possible.Replace(message)), 400)
}
