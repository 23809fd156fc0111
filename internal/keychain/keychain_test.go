package keychain

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"agent/internal/keychain/keychaintest"
)

func TestAKeychainThatHangsIsGivenUpAndUsedOnceItAnswers(t *testing.T) {
	service, k := keychaintest.Start(t), New(os.Getenv)
	k.patience = time.Minute
	if err := k.Set("a", "dummy"); err != nil {
		t.Fatal(err)
	}
	resume := service.Hang()
	k.patience = time.Millisecond
	for range 2 {
		if _, err := k.Get("a"); err == nil || !strings.Contains(err.Error(), "did not answer") {
			t.Errorf("got %v", err)
		}
		k.patience = time.Hour // The second call must not wait.
	}
	resume()
	for k.overdue.Load() > 0 {
		time.Sleep(time.Millisecond)
	}
	if secret, err := k.Get("a"); secret != "dummy" {
		t.Errorf("got %q, %v", secret, err)
	}
}

func TestABusWithoutAKeychainHasNone(t *testing.T) {
	keychaintest.StartBus(t)
	if err := New(os.Getenv).Set("a", "dummy"); !errors.Is(err, ErrAbsent) {
		t.Errorf("got %v", err)
	}
}

func TestNoBusIsLaunched(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the keychain here is not on D-Bus")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "dbus-launch"), []byte("#!/bin/sh\n: > \"$0.ran\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	for _, address := range []string{"", "autolaunch:", "disabled:", "unix:path=" + filepath.Join(dir, "gone")} {
		t.Setenv(busVariable, address)
		if err := New(os.Getenv).Set("a", "dummy"); !errors.Is(err, ErrAbsent) {
			t.Errorf("with %q, got %v", address, err)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "dbus-launch.ran")); err == nil {
		t.Error("dbus-launch was run")
	}
}
