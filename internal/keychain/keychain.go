// Package keychain keeps secrets in the system's keychain: the Secret Service on Linux, the login keychain on
// macOS, and the Credential Manager on Windows.
//
// A keychain may wait for ever, as when it asks for its password on a screen that nobody watches. So every call
// gives up after a time. The library cannot cancel a call, which is left to end by itself or with the process.
package keychain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/zalando/go-keyring"
)

const (
	service = "agent"
	// patience leaves a user the time to type the keychain's password.
	patience = 10 * time.Second
	// busVariable holds the address of the session's D-Bus.
	busVariable = "DBUS_SESSION_BUS_ADDRESS"
)

var (
	// ErrAbsent means that there is no keychain to ask.
	ErrAbsent = errors.New("no keychain can be reached from here")
	// ErrNotFound means that the keychain has no such entry.
	ErrNotFound = errors.New("the keychain has no such entry")
)

// Keychain is the keychain of an environment. It is safe for concurrent use.
type Keychain struct {
	getenv   func(string) string
	patience time.Duration
	// overdue counts the calls that were given up and have not ended. While there is one, others fail at once.
	overdue atomic.Int32
}

// New returns the keychain that an environment leads to. It contacts nothing.
func New(getenv func(string) string) *Keychain {
	return &Keychain{getenv: getenv, patience: patience}
}

// Get returns an account's secret.
func (k *Keychain) Get(account string) (string, error) {
	return k.call(func() (string, error) { return keyring.Get(service, account) })
}

// Set stores an account's secret, in place of any earlier one.
func (k *Keychain) Set(account, secret string) error {
	_, err := k.call(func() (string, error) { return "", keyring.Set(service, account, secret) })
	return err
}

// Delete removes an account's secret.
func (k *Keychain) Delete(account string) error {
	_, err := k.call(func() (string, error) { return "", keyring.Delete(service, account) })
	return err
}

// present reports whether the environment has a keychain that is worth asking.
func (k *Keychain) present() bool {
	if strings.EqualFold(k.getenv("AGENT_KEYCHAIN"), "off") {
		return false
	}
	switch runtime.GOOS {
	case "windows":
		return k.getenv("USERPROFILE") != ""
	case "darwin":
		_, err := os.Stat(filepath.Join(k.getenv("HOME"), "Library", "Keychains"))
		return k.getenv("HOME") != "" && err == nil
	}
	// The library reads the process's own variable, and would launch a bus if that named none.
	address := k.getenv(busVariable)
	return strings.HasPrefix(address, "unix:") && address == os.Getenv(busVariable)
}

func (k *Keychain) call(ask func() (string, error)) (string, error) {
	if !k.present() {
		return "", ErrAbsent
	}
	silent := fmt.Errorf("the keychain did not answer in %v (unlock it, if it is locked)", k.patience)
	if k.overdue.Load() > 0 {
		return "", silent
	}
	var secret string
	done := make(chan error, 1)
	go func() {
		var err error
		secret, err = ask()
		done <- err
	}()
	select {
	case err := <-done:
		return secret, explain(err)
	case <-time.After(k.patience):
		k.overdue.Add(1)
		go func() {
			<-done
			k.overdue.Add(-1)
		}()
		return "", silent
	}
}

func explain(err error) error {
	refusal, _ := errors.AsType[dbus.Error](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keyring.ErrNotFound):
		return ErrNotFound
	case errors.Is(err, keyring.ErrSetDataTooBig):
		return errors.New("the keychain takes nothing so long")
	case refusal.Name == "org.freedesktop.DBus.Error.ServiceUnknown", errors.Is(err, os.ErrNotExist):
		return ErrAbsent
	}
	return fmt.Errorf("the keychain is locked or cannot be used (%w)", err)
}
