//go:build !linux && !darwin

package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"agent/internal/sandbox/network"
)

// This system has no mechanism. So no helper starts, and the rest of this file only lets the package compile.

func candidates() []candidate { return nil }

func (method) gaps() []string { return nil }

type helper struct{ gateway *network.Gateway }

func startHelper(method, string, Options) (*helper, error) { return nil, errors.ErrUnsupported }

func (*helper) hasEnded() bool                                  { return true }
func (*helper) close()                                          {}
func (*helper) setBaseline(*baseline)                           {}
func (*helper) spawn(spawnRequest, [3]*os.File) (*child, error) { return nil, errors.ErrUnsupported }

type child struct{}

func (*child) wait() (Exit, error)   { return Exit{}, errors.ErrUnsupported }
func (*child) signal(syscall.Signal) {}
func (*child) finish() bool          { return false }

func mayWrite(string) bool                        { return true }
func duplicate(*os.File) (*os.File, error)        { return nil, errors.ErrUnsupported }
func readAvailable(*os.File, []byte) (int, error) { return 0, errors.ErrUnsupported }

func stampOf(info fs.FileInfo) stamp {
	return stamp{Size: info.Size(), Changed: info.ModTime().UnixNano()}
}
