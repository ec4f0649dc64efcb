package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// process names one opening of the store, as "PID NONCE MACHINE". Its id is the first two.
type process struct{ name, id, machine string }

func thisProcess() process {
	// A pid means something only on one host and in one namespace. Either may be unknown.
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	machine := host + "/" + namespace
	id := fmt.Sprintf("%d %s", os.Getpid(), rand.Text())
	return process{id + " " + machine, id, machine}
}

// outlived reports whether the named process ran on this machine and has certainly ended.
func (p process) outlived(name string) bool {
	var pid int
	var nonce, machine string
	_, err := fmt.Sscan(name, &pid, &nonce, &machine)
	return err == nil && machine == p.machine && errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
