package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// process names one opening of the store, as "PID NONCE MACHINE".
type process struct{ name, machine string }

func thisProcess() process {
	// A pid means something only on one host and in one namespace. Either may be unknown.
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	machine := host + "/" + namespace
	return process{fmt.Sprintf("%d %s %s", os.Getpid(), rand.Text(), machine), machine}
}

// outlived reports whether the named process ran on this machine and has certainly ended.
func (p process) outlived(name string) bool {
	parts := strings.SplitN(name, " ", 3)
	if len(parts) < 3 || parts[2] != p.machine {
		return false
	}
	pid, err := strconv.Atoi(parts[0])
	if err != nil {
		return false
	}
	other, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = other.Release() }()
	return errors.Is(other.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
