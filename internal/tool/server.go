package tool

import (
	"strings"
	"sync"

	"agent/internal/sandbox/network"
)

// serverList follows the ports that a sandboxed job listens on.
type serverList struct {
	mu    sync.Mutex
	known []network.Server
	// find asks the sandbox for the servers. It is nil until the job has started, and for a job outside the sandbox.
	find func() []network.Server
}

func (l *serverList) set(servers []network.Server) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.known = servers
}

func (l *serverList) follow(find func() []network.Server) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.find = find
}

// urls returns the links to the servers that the sandbox has last reported. It does not wait.
func (l *serverList) urls() (urls []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, server := range l.known {
		urls = append(urls, server.URL)
	}
	return urls
}

// describe brings the list up to date, and returns a sentence for the model that starts with a space, or "".
func (l *serverList) describe() string {
	l.mu.Lock()
	find := l.find
	l.mu.Unlock()
	if find != nil {
		l.set(find())
	}
	urls := l.urls()
	if len(urls) == 0 {
		return ""
	}
	return " The user can open its server at " + strings.Join(urls, " and ") + " in their browser."
}
