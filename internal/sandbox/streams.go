package sandbox

import (
	"errors"
	"os"
	"sync"
	"time"

	"agent/internal/crash"
)

// drainGrace is how long masked output may keep coming after a command's processes were killed. A daemon can hold the
// pipe open.
const drainGrace = 200 * time.Millisecond

// streams is the three files of a command. Where output is masked, the command gets a pipe instead of the caller's file.
type streams struct {
	files [3]*os.File
	// opened holds those of files that are not the caller's.
	opened []*os.File
	// pipes holds the reading end of each pipe, which one of the copiers reads.
	pipes   []*os.File
	copiers sync.WaitGroup
}

// openStreams returns a value on which wait can be called even if it fails.
func openStreams(command Command, secrets []string) (*streams, error) {
	s := &streams{files: [3]*os.File{command.Stdin, command.Stdout, command.Stderr}}
	for i, file := range s.files {
		var err error
		switch {
		case file == nil:
			s.files[i], err = os.OpenFile(os.DevNull, os.O_RDWR, 0)
		case i == 0 || len(secrets) == 0:
			continue
		case i == 2 && file == command.Stdout:
			s.files[i] = s.files[1]
			continue
		default:
			s.files[i], err = s.maskInto(file, secrets)
		}
		if err != nil {
			s.release()
			return s, err
		}
		s.opened = append(s.opened, s.files[i])
	}
	return s, nil
}

// maskInto returns a pipe whose contents are copied to file without the secrets.
func (s *streams) maskInto(file *os.File, secrets []string) (*os.File, error) {
	destination, err := duplicate(file)
	if err != nil {
		return nil, err
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		destination.Close()
		return nil, err
	}
	s.pipes = append(s.pipes, reader)
	s.copiers.Go(func() {
		defer crash.Guard()
		defer destination.Close()
		defer reader.Close()
		newMasker(secrets).copy(destination, &drainingReader{pipe: reader})
	})
	return writer, nil
}

// A drainingReader reads a pipe until its deadline, and then what the pipe still holds. So a slow destination loses
// nothing.
type drainingReader struct {
	pipe *os.File
	// late counts the reads since the deadline.
	late int
}

// maxLateReads is enough to empty a full pipe, and stops the copying of a daemon's endless output.
const maxLateReads = 4

func (r *drainingReader) Read(buffer []byte) (int, error) {
	n, err := r.pipe.Read(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) && r.late < maxLateReads {
		r.late++
		return readAvailable(r.pipe, buffer)
	}
	return n, err
}

// release closes this process's copies of the files that were opened for the command.
func (s *streams) release() {
	for _, file := range s.opened {
		file.Close()
	}
}

// wait waits until the output has been copied.
func (s *streams) wait() {
	for _, pipe := range s.pipes {
		_ = pipe.SetReadDeadline(time.Now().Add(drainGrace)) // It fails if the copier has ended already.
	}
	s.copiers.Wait()
}
