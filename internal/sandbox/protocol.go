package sandbox

import (
	"syscall"

	"agent/internal/sandbox/network"
)

// The agent and its helper are the same binary. On their control socket, the agent sends one byte and then a request,
// in gob, which keeps names that are not UTF-8. If the request starts a command, the byte has a new socket and the
// command's three files attached. The rest is JSON on the new socket:
//
//	agent                    helper
//	                    <-   started
//	signalRequest       ->                any number
//	                    <-   Exit
//	signalRequest, Last ->
//	                    <-   finished

// A request has a command to start, or else the baseline that the helper puts back if the agent dies.
type request struct {
	Spawn    *spawnRequest
	Baseline *baseline
}

type spawnRequest struct {
	Method    method
	Program   string
	Args, Env []string
	Dir       string
	Layout    layout
	// Additions holds text that the command sees at the end of some files. Only bubblewrap can do that.
	Additions map[string]string
	Ticket    network.Ticket
	Temp      string
}

// started has the command's process ID as the helper sees it, or why the command could not start.
type started struct {
	Pid int
	// Errno is the program's own failure to start, and Failure is the sandbox's.
	Errno   syscall.Errno
	Failure string
}

type signalRequest struct {
	Signal syscall.Signal
	// Last asks the helper to kill whatever is left of the command.
	Last bool
}

type finished struct{ Leftovers bool }
