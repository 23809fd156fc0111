// Package keychaintest gives a test a keychain of its own: a small Secret Service on a private D-Bus.
//
// The keychain's library finds its bus in the process's environment, so such a test cannot run in parallel.
package keychaintest

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"
	secrets "github.com/zalando/go-keyring/secret_service"
)

const (
	// Variable holds the bus's address.
	Variable = "DBUS_SESSION_BUS_ADDRESS"

	root       dbus.ObjectPath = "/org/freedesktop/secrets"
	collection                 = root + "/aliases/default"
	noPrompt   dbus.ObjectPath = "/"
	prefix                     = "org.freedesktop.Secret."
	// busConfig names no folder of services, so the bus can start none of the machine's.
	busConfig = `<busconfig><type>session</type><listen>unix:path=%s</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`
)

// StartBus starts a bus with no keychain on it, and makes it the process's session bus. It returns the address.
func StartBus(t *testing.T) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the keychain here is not on D-Bus")
	}
	if _, err := exec.LookPath("dbus-daemon"); err != nil && os.Getenv("CI") == "" {
		t.Skip("dbus-daemon is not installed")
	}
	dir, err := os.MkdirTemp("", "bus") // A test's own folder may be too long for a socket.
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	file := filepath.Join(dir, "bus.conf")
	check(t, os.WriteFile(file, fmt.Appendf(nil, busConfig, filepath.Join(dir, "socket")), 0o600))
	daemon := exec.Command("dbus-daemon", "--config-file="+file, "--nofork", "--print-address")
	out, err := daemon.StdoutPipe()
	check(t, err)
	check(t, daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait()
	})
	address, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	address = strings.TrimSpace(address)
	t.Setenv(Variable, address)
	shared, err := dbus.SessionBus() // The library would otherwise keep this connection for the next test.
	check(t, err)
	t.Cleanup(func() { _ = shared.Close() })
	return address
}

// Keychain is a Secret Service with one collection.
type Keychain struct {
	// Address is the value for Variable.
	Address string

	mu      sync.Mutex
	entries map[dbus.ObjectPath]string
	calls   int
	locked  bool
	// gate is held while the keychain hangs.
	gate sync.RWMutex
}

// Start starts a bus with an empty keychain on it.
func Start(t *testing.T) *Keychain {
	t.Helper()
	k := &Keychain{Address: StartBus(t), entries: map[dbus.ObjectPath]string{}}
	conn, err := dbus.Connect(k.Address)
	check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	check(t, conn.ExportMethodTable(map[string]any{"OpenSession": openSession, "Unlock": k.unlock}, root, prefix+"Service"))
	check(t, conn.ExportMethodTable(map[string]any{"CreateItem": k.create, "SearchItems": k.search}, collection, prefix+"Collection"))
	check(t, conn.ExportSubtreeMethodTable(map[string]any{"GetSecret": k.get, "Delete": k.delete}, root+"/item", prefix+"Item"))
	_, err = conn.RequestName("org.freedesktop.secrets", dbus.NameFlagDoNotQueue)
	check(t, err)
	return k
}

// Secrets returns the secrets that the keychain holds, sorted.
func (k *Keychain) Secrets() []string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Sorted(maps.Values(k.entries))
}

// Calls counts the attempts to open the keychain.
func (k *Keychain) Calls() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.calls
}

// SetLocked makes the keychain act as if its user declined to unlock it, or stop that.
func (k *Keychain) SetLocked(locked bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.locked = locked
}

// Hang keeps the keychain from answering until resume is called.
func (k *Keychain) Hang() (resume func()) {
	k.gate.Lock()
	return k.gate.Unlock
}

func openSession(string, dbus.Variant) (dbus.Variant, dbus.ObjectPath, *dbus.Error) {
	return dbus.MakeVariant(""), root + "/session", nil
}

func (k *Keychain) unlock(paths []dbus.ObjectPath) ([]dbus.ObjectPath, dbus.ObjectPath, *dbus.Error) {
	k.gate.RLock()
	defer k.gate.RUnlock()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.calls++
	if k.locked {
		return []dbus.ObjectPath{}, noPrompt, nil
	}
	return paths, noPrompt, nil
}

func itemPath(attributes map[string]string) dbus.ObjectPath {
	return root + dbus.ObjectPath(fmt.Sprintf("/item/%x_%x", attributes["service"], attributes["username"]))
}

func (k *Keychain) create(properties map[string]dbus.Variant, secret secrets.Secret, _ bool) (item, prompt dbus.ObjectPath, _ *dbus.Error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	item = itemPath(properties[prefix+"Item.Attributes"].Value().(map[string]string))
	k.entries[item] = string(secret.Value)
	return item, noPrompt, nil
}

func (k *Keychain) search(attributes map[string]string) ([]dbus.ObjectPath, *dbus.Error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if _, found := k.entries[itemPath(attributes)]; found {
		return []dbus.ObjectPath{itemPath(attributes)}, nil
	}
	return []dbus.ObjectPath{}, nil
}

func pathOf(call dbus.Message) dbus.ObjectPath {
	return call.Headers[dbus.FieldPath].Value().(dbus.ObjectPath)
}

func (k *Keychain) get(call dbus.Message, session dbus.ObjectPath) (secrets.Secret, *dbus.Error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return secrets.NewSecret(session, k.entries[pathOf(call)]), nil
}

func (k *Keychain) delete(call dbus.Message) (dbus.ObjectPath, *dbus.Error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.entries, pathOf(call))
	return noPrompt, nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
