package sandbox

import (
	"fmt"
	"strings"
)

// seatbeltBase is the start of every profile. It lets programs run and look up users, and keeps them from other processes
// and from the system's services, such as the keychain and the one that opens applications.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow ipc-posix-sem ipc-posix-shm)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.trustd.agent"))
(allow file-read*)
(deny file-read-data (regex #"^/dev/(r?disk|ttys)"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
(allow system-socket (socket-domain AF_UNIX))
`

// seatbeltProfile returns the profile for a layout. A later rule overrides an earlier one, so each folder comes before
// what it holds. Unix sockets are allowed only in the temporary folder.
func seatbeltProfile(l layout, temp string) string {
	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	rule := func(format, path string) { fmt.Fprintf(&profile, format+"\n", quote(path)) }
	rule(`(allow network-bind network-inbound network-outbound (subpath "%s"))`, temp)
	for _, path := range l.paths() {
		switch l[path] {
		case writable:
			rule(`(allow file-read-data file-read-xattr file-write* (subpath "%s"))`, path)
		case hidden:
			rule(`(deny file-read-data file-read-xattr file-write* (subpath "%s"))`, path)
		default:
			rule(`(allow file-read-data file-read-xattr (subpath "%s"))`, path)
			rule(`(deny file-write* (subpath "%s"))`, path)
		}
	}
	for _, dir := range l.pinned() {
		rule(`(deny file-write-unlink (literal "%s"))`, dir)
	}
	return profile.String()
}
