package network

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// This file lists listening sockets with sock_diag(7). Reading /proc/net would walk every connection of the
// machine, and would not tell which file a Unix socket is bound to.

const (
	stateListen = 10 // TCP_LISTEN, which Unix sockets use too

	// The sizes of inet_diag_req_v2, inet_diag_msg, unix_diag_req and unix_diag_msg.
	inetRequestSize, inetReplySize = 56, 72
	unixRequestSize, unixReplySize = 24, 16

	attributeV6Only = 11 // INET_DIAG_SKV6ONLY
	attributeName   = 0  // UNIX_DIAG_NAME
	attributeFile   = 1  // UNIX_DIAG_VFS
)

var native = binary.NativeEndian

// A tcpListener is a listening TCP socket.
type tcpListener struct {
	inode   uint32
	address netip.AddrPort
	v6Only  bool
}

// accepting returns the listeners that a connection to address could reach.
func accepting(listeners []tcpListener, address netip.AddrPort) []tcpListener {
	return slices.DeleteFunc(slices.Clone(listeners), func(l tcpListener) bool {
		bound, wanted := l.address.Addr(), address.Addr()
		takesFamily := bound.Is4() == wanted.Is4() || bound.Is6() && !l.v6Only
		return l.address.Port() != address.Port() || bound != wanted && (!bound.IsUnspecified() || !takesFamily)
	})
}

func (ns namespace) tcpListeners() ([]tcpListener, error) {
	var requests [][]byte
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		request := make([]byte, inetRequestSize)
		request[0], request[1] = family, unix.IPPROTO_TCP
		native.PutUint32(request[4:], 1<<stateListen)
		requests = append(requests, request)
	}
	replies, err := ns.dump(inetReplySize, requests...)
	var listeners []tcpListener
	for _, reply := range replies {
		ip := netip.AddrFrom16([16]byte(reply[8:])).Unmap()
		if reply[0] == unix.AF_INET {
			ip = netip.AddrFrom4([4]byte(reply[8:]))
		}
		v6Only := attribute(reply[inetReplySize:], attributeV6Only)
		listeners = append(listeners, tcpListener{
			inode:   native.Uint32(reply[68:]),
			address: netip.AddrPortFrom(ip, binary.BigEndian.Uint16(reply[4:])),
			v6Only:  len(v6Only) > 0 && v6Only[0] != 0,
		})
	}
	return listeners, err
}

// A unixListener is a listening Unix socket.
type unixListener struct {
	inode uint32
	name  string // begins with a zero byte if it is abstract
	file  fileID // zero if it is abstract
}

// A fileID is a file system's device and the low half of an inode's number, which is all that the kernel reports.
type fileID struct{ major, minor, inode uint32 }

func (ns namespace) unixListeners() ([]unixListener, error) {
	request := make([]byte, unixRequestSize)
	request[0] = unix.AF_UNIX
	native.PutUint32(request[4:], 1<<stateListen)
	native.PutUint32(request[12:], 1<<attributeName|1<<attributeFile)
	replies, err := ns.dump(unixReplySize, request)
	var listeners []unixListener
	for _, reply := range replies {
		listener := unixListener{inode: native.Uint32(reply[4:]), name: string(attribute(reply[unixReplySize:], attributeName))}
		if file := attribute(reply[unixReplySize:], attributeFile); len(file) >= 8 {
			const minorBits = 20 // in the kernel's own form of a device number
			device := native.Uint32(file[4:])
			listener.file = fileID{major: device >> minorBits, minor: device & (1<<minorBits - 1), inode: native.Uint32(file)}
		}
		listeners = append(listeners, listener)
	}
	return listeners, err
}

// canList reports whether the kernel lists both kinds of listeners. Each takes a module that may be missing.
func (ns namespace) canList() bool {
	_, tcpErr := ns.tcpListeners()
	_, unixErr := ns.unixListeners()
	return tcpErr == nil && unixErr == nil
}

// dump sends each request, and returns the replies that have at least minSize bytes.
func (ns namespace) dump(minSize int, requests ...[]byte) ([][]byte, error) {
	fd, err := ns(unix.AF_NETLINK, unix.SOCK_DGRAM, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	var all [][]byte
	for _, request := range requests {
		header := make([]byte, unix.NLMSG_HDRLEN)
		native.PutUint32(header, uint32(len(header)+len(request)))
		native.PutUint16(header[4:], unix.SOCK_DIAG_BY_FAMILY)
		native.PutUint16(header[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
		if _, err := unix.Write(fd, slices.Concat(header, request)); err != nil {
			return nil, err
		}
		replies, err := readDump(fd)
		if err != nil {
			return nil, err
		}
		all = append(all, replies...)
	}
	return slices.DeleteFunc(all, func(reply []byte) bool { return len(reply) < minSize }), nil
}

func readDump(fd int) ([][]byte, error) {
	var replies [][]byte
	buffer := make([]byte, 32<<10)
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Header.Type != unix.NLMSG_DONE && m.Header.Type != unix.NLMSG_ERROR {
				replies = append(replies, slices.Clone(m.Data))
				continue
			}
			if len(m.Data) >= 4 && native.Uint32(m.Data) != 0 {
				return nil, unix.Errno(-int32(native.Uint32(m.Data)))
			}
			return replies, nil
		}
	}
}

// attribute returns the value of one of a reply's netlink attributes, or nil.
func attribute(attributes []byte, kind uint16) []byte {
	for len(attributes) >= unix.SizeofNlAttr {
		size := int(native.Uint16(attributes))
		if size < unix.SizeofNlAttr || size > len(attributes) {
			return nil
		}
		if native.Uint16(attributes[2:]) == kind {
			return attributes[unix.SizeofNlAttr:size]
		}
		padded := (size + unix.NLA_ALIGNTO - 1) &^ (unix.NLA_ALIGNTO - 1)
		attributes = attributes[min(padded, len(attributes)):]
	}
	return nil
}
