package network

import (
	"bufio"
	"context"
	"io"
	"net"
	"sync"
)

// splice copies between two connections until both directions have ended or ctx ends, and closes both.
func splice(ctx context.Context, a, b net.Conn) {
	closeBoth := func() {
		a.Close()
		b.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	pass := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			closeBoth()
		}
	}
	var other sync.WaitGroup
	other.Go(func() { pass(a, b) })
	pass(b, a)
	other.Wait()
}

// closeWrite tells the peer that nothing more will be sent. The peer can still answer, if conn allows that.
func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// withBuffered returns conn with the bytes put back that reader has read ahead from it.
func withBuffered(conn net.Conn, reader *bufio.Reader) net.Conn {
	if reader.Buffered() == 0 {
		return conn
	}
	return bufferedConn{conn, io.MultiReader(io.LimitReader(reader, int64(reader.Buffered())), conn)}
}

type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (c bufferedConn) CloseWrite() error          { return closeWrite(c.Conn) }
