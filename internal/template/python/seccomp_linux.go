//go:build amd64 || arm64

package python

import (
	"encoding/binary"
	"runtime"

	"golang.org/x/sys/unix"
)

// seccompFilter returns a BPF program that lets a process compute and use the descriptors that it has. Every other
// system call fails with EPERM.
func seccompFilter() []byte {
	allowed := []uint32{
		unix.SYS_READ, unix.SYS_WRITE, unix.SYS_CLOSE,
		unix.SYS_MMAP, unix.SYS_MPROTECT, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MADVISE, unix.SYS_BRK,
		unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_FUTEX,
		unix.SYS_GETPID, unix.SYS_GETRANDOM, unix.SYS_GETTIMEOFDAY, unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_NANOSLEEP,
		unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
	}
	architecture := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		architecture = unix.AUDIT_ARCH_AARCH64
	}
	const (
		load       = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		skipIfSame = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		answer     = unix.BPF_RET | unix.BPF_K

		callOffset, architectureOffset = 0, 4 // in struct seccomp_data
	)
	program := []unix.SockFilter{
		{Code: load, K: architectureOffset},
		{Code: skipIfSame, K: architecture, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_KILL_PROCESS}, // Another architecture numbers its calls differently.
		{Code: load, K: callOffset},
	}
	for i, call := range allowed {
		program = append(program, unix.SockFilter{Code: skipIfSame, K: call, Jt: uint8(len(allowed) - i)})
	}
	program = append(program,
		unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		unix.SockFilter{Code: answer, K: unix.SECCOMP_RET_ALLOW})
	encoded, _ := binary.Append(nil, binary.NativeEndian, program) // The type has a fixed size.
	return encoded
}
