package network

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"golang.org/x/net/http/httpproxy"
)

// Two loopback addresses play hosts elsewhere, so that no test leaves the machine.
const remoteIP, linkLocalIP = "127.0.0.2", "127.0.0.3"

// playInternet gives a Gateway made-up names and hosts, and no proxy of the user's.
func playInternet(g *Gateway) {
	g.upstream = func(*url.URL) (*url.URL, error) { return nil, nil }
	g.scopeOf = func(ip netip.Addr) scope {
		switch ip.String() {
		case remoteIP:
			return remote
		case linkLocalIP:
			return linkLocal
		}
		return scopeOf(ip)
	}
	g.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		ip, ok := map[string]string{"registry.test": remoteIP, "rebound.test": "127.0.0.1", "metadata.test": linkLocalIP, remoteIP: remoteIP}[host]
		if !ok {
			return nil, &net.DNSError{Err: "no such host", Name: host}
		}
		return []netip.Addr{netip.MustParseAddr(ip)}, nil
	}
}

func says(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) })
}

// serveAt serves HTTP on a free port of ip, and returns the port.
func serveAt(t *testing.T, ip string, handler http.Handler) string {
	server := &httptest.Server{Listener: listenOutside(t, "tcp", ip+":0"), Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return portOf(server.URL)
}

func clientOf(proxyURL *url.URL) *http.Client {
	return &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxyURL), DisableKeepAlives: true}}
}

// get returns a response's status code and body.
func get(client *http.Client, address string) (string, error) {
	response, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body)), err
}

func wantResponse(t *testing.T, client *http.Client, address, want string) {
	t.Helper()
	if got, err := get(client, address); !strings.Contains(got, want) {
		t.Errorf("%s gave %q, %v, want %q", address, got, err, want)
	}
}

// openProxy returns a Gateway without a helper process, whose commands name themselves with their secrets.
func openProxy(t *testing.T) *Gateway {
	g := must(Open(Options{}))
	t.Cleanup(g.Close)
	playInternet(g)
	return g
}

func proxyURLOf(c *Command) *url.URL { return must(url.Parse(valueOf(c.Env(nil), "HTTPS_PROXY"))) }

// sendConnect sends a CONNECT request and early together, ends its side, and returns all that comes back.
func sendConnect(c *Command, address, early string) string {
	conn := must(net.Dial("tcp", proxyURLOf(c).Host))
	defer conn.Close()
	request := http.Request{Header: http.Header{}}
	request.SetBasicAuth("agent", c.secret)
	fmt.Fprintf(conn, "CONNECT %s HTTP/1.1\r\nHost: %[1]s\r\nProxy-Authorization: %s\r\nConnection: close\r\n\r\n%s", address, request.Header.Get("Authorization"), early)
	reader := bufio.NewReader(conn)
	status := must(reader.ReadString('\n'))
	_ = closeWrite(conn)
	return status + string(must(io.ReadAll(reader)))
}

func TestTheProxyPassesARequestOnUnchanged(t *testing.T) {
	registry := "registry.test:" + serveAt(t, remoteIP, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s %s %q", r.Host, r.RequestURI, r.Header["Proxy-Authorization"])
	}))
	c := openProxy(t).NewCommand(allowing(registry).options())
	wantResponse(t, clientOf(proxyURLOf(c)), "http://"+registry+"/@a%2Fb?x=1;y", "200 "+registry+" /@a%2Fb?x=1;y []")
}

func TestATunnelCarriesEarlyBytesAndAHalfClose(t *testing.T) {
	listener := listenOutside(t, "tcp", remoteIP+":0")
	go func() {
		if conn, err := listener.Accept(); err == nil {
			text, _ := io.ReadAll(conn)
			fmt.Fprintf(conn, "got %s", text)
			conn.Close()
		}
	}()
	port := portOf(listener.Addr().String())
	c := openProxy(t).NewCommand(allowing("registry.test:" + port).options())
	if got := sendConnect(c, "Registry.TEST.:"+port, "hello"); !strings.HasPrefix(got, "HTTP/1.1 200") || !strings.HasSuffix(got, "\r\n\r\ngot hello") {
		t.Errorf("got %q", got)
	}
}

func TestARefusalSaysWhyAndLooksNothingUp(t *testing.T) {
	g := openProxy(t)
	g.lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		t.Errorf("%s was looked up", host)
		return nil, net.ErrClosed
	}
	c := g.NewCommand(allowing().options())
	wantResponse(t, clientOf(proxyURLOf(c)), "http://registry.test/", "403 The sandbox refused a connection to registry.test:80: the user said no.")
	if got := sendConnect(c, "registry.test:443", ""); !strings.HasPrefix(got, "HTTP/1.1 403") || !strings.Contains(got, "the user said no") {
		t.Errorf("got %q", got)
	}
	wantRefused(t, c, "registry.test:80", "registry.test:443")
}

func TestANameThatResolvesNearbyNeedsThatAllowedToo(t *testing.T) {
	for name, near := range map[string]struct{ ip, asked string }{"rebound.test": {"127.0.0.1", "localhost"}, "metadata.test": {linkLocalIP, linkLocalIP}} {
		port := ":" + serveAt(t, near.ip, says("nearby"))
		g := openProxy(t)
		g.upstream = func(*url.URL) (*url.URL, error) { return url.Parse("http://127.0.0.1" + port) }
		list := allowing(name + port)
		wantResponse(t, clientOf(proxyURLOf(g.NewCommand(list.options()))), "http://"+name+port, "403")
		list.wantAsked(t, name+port, near.asked+port)
		wantResponse(t, clientOf(proxyURLOf(g.NewCommand(allowing(name+port, near.asked+port).options()))), "http://"+name+port, "200 nearby")
	}
}

func TestTheProxyServesOnlyRunningCommands(t *testing.T) {
	registry := "registry.test:" + serveAt(t, remoteIP, says("package"))
	g := openProxy(t)
	c := g.NewCommand(allowing(registry).options())
	stranger := proxyURLOf(openProxy(t).NewCommand(CommandOptions{}))
	stranger.Host = proxyURLOf(c).Host

	wantResponse(t, clientOf(stranger), "http://"+registry, "407")
	wantResponse(t, clientOf(&url.URL{Scheme: "http", Host: stranger.Host}), "http://"+AgentHost, "407")
	wantResponse(t, clientOf(proxyURLOf(c)), "http://"+registry, "200")
	c.Close()
	wantResponse(t, clientOf(proxyURLOf(c)), "http://"+registry, "407")
}

func TestTheUsersOwnProxyIsHonoured(t *testing.T) {
	upstream := serveAt(t, "127.0.0.1", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host == "blocked.test:443" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n\r\n%s %s %s", r.Method, r.RequestURI, r.Header.Get("Proxy-Authorization"))
	}))
	registry := "registry.test:" + serveAt(t, remoteIP, says("direct"))
	g := openProxy(t)
	address := "http://me:password@127.0.0.1:" + upstream
	g.upstream = (&httpproxy.Config{HTTPProxy: address, HTTPSProxy: address, NoProxy: "registry.test"}).ProxyFunc()
	c := g.NewCommand(allowing("far.test:80", "far.test:443", "blocked.test:443", registry).options())
	const credentials = "Basic bWU6cGFzc3dvcmQ="

	wantResponse(t, clientOf(proxyURLOf(c)), "http://far.test/a", "GET http://far.test/a "+credentials)
	wantResponse(t, clientOf(proxyURLOf(c)), "http://"+registry, "200 direct")
	wantResponse(t, clientOf(proxyURLOf(c)), "http://other.test/", "403")
	if got := sendConnect(c, "far.test:443", ""); !strings.HasSuffix(got, "CONNECT far.test:443 "+credentials) {
		t.Errorf("got %q", got)
	}
	if got := sendConnect(c, "blocked.test:443", ""); !strings.Contains(got, "the user's proxy answered 403") || strings.Contains(got, "password") {
		t.Errorf("got %q", got)
	}
}

func TestConcurrentRequestsAskOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &Gateway{ctx: t.Context(), commands: map[uint64]*Command{}, asking: map[string]chan struct{}{}}
		asked, answer := make(chan string, 10), make(chan struct{})
		options := CommandOptions{Allow: func(_ context.Context, address string) error {
			asked <- address
			<-answer
			return nil
		}}
		first, second := g.NewCommand(options), g.NewCommand(options)
		var requests sync.WaitGroup
		for _, c := range []*Command{first, first, first, second, second} {
			requests.Go(func() { check(c.ask("registry.test", 443)) })
		}
		synctest.Wait()
		if len(asked) != 1 {
			t.Errorf("%d questions are open at once", len(asked))
		}
		close(answer)
		requests.Wait()
		if len(asked) != 2 {
			t.Errorf("two commands asked %d times", len(asked))
		}
	})
}

func TestHostsHaveOneSpelling(t *testing.T) {
	for host, want := range map[string]string{
		"Example.COM.": "example.com", "::ffff:127.0.0.1": "127.0.0.1", "0:0::1": "::1", "a_b.3m.com": "a_b.3m.com",
		"": "", "a..b": "", "127.1": "", "2130706433": "", "0X7f000001": "", "fe80::1%lo": "", "a\x1b[2Jb": "", "\u212a.com": "", "*.com": "",
	} {
		if got, err := canonicalHost(host); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v, want %q", host, got, err, want)
		}
	}
}

func TestScopes(t *testing.T) {
	want := map[string]scope{"127.9.9.9": local, "::1": local, "0.0.0.0": local, "::": local, "169.254.7.7": linkLocal, "fe80::7:7": linkLocal, "203.0.113.7": remote}
	for _, own := range must(net.InterfaceAddrs()) {
		want[own.(*net.IPNet).IP.String()] = local
	}
	for ip, wanted := range want {
		if got := scopeOf(netip.MustParseAddr(ip)); got != wanted {
			t.Errorf("%s has scope %d, want %d", ip, got, wanted)
		}
	}
}

func TestTheEnvironmentHidesTheUsersProxy(t *testing.T) {
	c := startSession(t, setup{}, Options{}).NewCommand(CommandOptions{})
	const users = "http://me:password@proxy.test"
	env := c.Env([]string{"PATH=/bin", "https_proxy=" + users, "ALL_PROXY=" + users, "NPM_CONFIG_PROXY=" + users, "NO_PROXY=corp.test", "MAVEN_OPTS=-Xmx1g"})
	if text := strings.Join(env, "\n"); strings.Contains(text, ".test") || strings.Contains(text, c.secret) {
		t.Errorf("the environment is %q", env)
	}
	if !slices.Contains(env, "PATH=/bin") || !strings.HasPrefix(valueOf(env, "MAVEN_OPTS"), "-Xmx1g -Dhttp.proxyHost=") {
		t.Errorf("the environment is %q", env)
	}
}
