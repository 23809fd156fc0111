package tool

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// StartGroup starts cmd, with no console, in a job that ends with this process.
// Cancelling cmd ends the job. Kill must be called; it ends what remains, and
// cannot tell whether anything did.
func StartGroup(cmd *exec.Cmd) (kill func() bool, err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	kill = func() bool {
		_ = windows.CloseHandle(job)
		return false
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
		cmd.SysProcAttr.CreationFlags = windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
		cmd.Cancel = func() error { return windows.TerminateJobObject(job, 1) }
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, err
	}
	// This fails for a command that has ended already.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	return kill, nil
}

// keepOwner has nothing to do where a file inherits its access from its directory.
func keepOwner(*os.File, fs.FileInfo) {}

// linkCount is how many names a file is known to have. Windows does not say in a FileInfo.
func linkCount(fs.FileInfo) int { return 1 }
