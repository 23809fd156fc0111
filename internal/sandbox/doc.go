// Package sandbox limits what a command can read, write and reach.
//
// Each Session has one helper process, which is this binary entered from the package's init function. For each
// command, the Session works out a layout: a list of paths, each hidden, readable, protected or writable. The helper
// confines a new thread to that layout, and starts the command from the thread. So a command costs little more than
// it does outside. The helper kills every command when its connection to the agent closes, however the agent ended.
//
// There are three mechanisms, and Probe picks the first that passes a self-test:
//
//   - Bubblewrap gives the helper user, PID and network namespaces. Each command gets a mount namespace, in which the
//     layout is a set of mounts.
//   - Landlock needs nothing installed, but it can only grant. A folder is hidden by granting its siblings, and nothing
//     inside a writable folder can be protected.
//   - Seatbelt, on macOS, takes the layout as a profile.
//
// What a mechanism cannot prevent is repaired. The guard remembers the protected paths before a command and puts them
// back after it, and the mask removes the values of hidden files from the output. Package network has the rest: the
// proxy, and the filter on sockets.
package sandbox
