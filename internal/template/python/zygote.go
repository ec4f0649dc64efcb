package python

import (
	"bytes"
	"context"
	"embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

//go:embed worker/*.py
var workerFiles embed.FS

// zygote is a Python process that has loaded the libraries and forks a worker for each expansion, which takes a
// millisecond where starting Python takes a hundred. No user's data ever reaches it. See worker/zygote.py.
type zygote struct {
	python  interpreter
	command *exec.Cmd
	stderr  bytes.Buffer
	mutex   sync.Mutex
	control *net.UnixConn
	exited  sync.Once
}

func startZygote(ctx context.Context, python interpreter, limits Limits) (*zygote, error) {
	boot, settings, err := zygoteProgram(python, limits)
	if err != nil {
		return nil, err
	}
	control, remote, err := socketPair()
	if err != nil {
		return nil, err
	}
	z := &zygote{python: python, control: control, command: exec.Command(python.Executable, "-S", "-s", "-B", "-X", "utf8", "-c", boot)}
	// A fixed seed keeps the order of a set, and so a template's result, the same after a restart.
	z.command.Env = []string{"PYTHONHASHSEED=0", "TZ=UTC"}
	z.command.Dir, z.command.ExtraFiles = "/", []*os.File{remote}
	z.command.Stdin, z.command.Stderr = bytes.NewReader(settings), &z.stderr
	z.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is the gateway's to handle.
	z.command.WaitDelay = time.Second
	err = z.command.Start()
	remote.Close()
	if err != nil {
		control.Close()
		return nil, fmt.Errorf("starting %s: %w", python.Executable, err)
	}
	defer context.AfterFunc(ctx, z.close)()
	if _, err := z.readNumber(); err != nil {
		z.close()
		lines := strings.Split(strings.TrimSpace(z.stderr.String()), "\n")
		return nil, fmt.Errorf("%s could not load the template worker (%w): %s", python.Executable, err, lines[len(lines)-1])
	}
	return z, nil
}

// zygoteProgram returns the script for Python's command line, and the settings and modules for its standard input.
func zygoteProgram(python interpreter, limits Limits) (boot string, settings []byte, err error) {
	files, err := workerFiles.ReadDir("worker")
	if err != nil {
		return "", nil, err
	}
	modules := map[string]string{}
	for _, file := range files {
		source, err := workerFiles.ReadFile("worker/" + file.Name())
		if err != nil {
			return "", nil, err
		}
		modules[strings.TrimSuffix(file.Name(), ".py")] = string(source)
	}
	settings, err = json.Marshal(struct {
		Path    []string          `json:"path"`
		Modules map[string]string `json:"modules"`
		Limits  Limits            `json:"limits"`
	}{python.Path, modules, limits})
	return modules["boot"], settings, err
}

// fork starts a worker, and returns its process id and the only channel that it has.
func (z *zygote) fork() (int32, *net.UnixConn, error) {
	channel, remote, err := socketPair()
	if err != nil {
		return 0, nil, err
	}
	defer remote.Close()
	pid, err := z.ask(0, syscall.UnixRights(int(remote.Fd())))
	if err != nil {
		channel.Close()
		return 0, nil, fmt.Errorf("starting a template worker: %w", err)
	}
	return pid, channel, nil
}

// kill ends a worker, and reports whether it had used up its processor time. Only the zygote can do that safely:
// the id stays the worker's until its parent has waited for it.
func (z *zygote) kill(pid int32) (outOfTime bool) {
	answer, _ := z.ask(pid, nil) // A zygote that is gone has taken its workers with it.
	return answer == 1
}

func (z *zygote) ask(number int32, rights []byte) (int32, error) {
	z.mutex.Lock()
	defer z.mutex.Unlock()
	err := z.control.SetDeadline(time.Now().Add(maxWait))
	if err == nil {
		_, _, err = z.control.WriteMsgUnix(binary.BigEndian.AppendUint32(nil, uint32(number)), rights, nil)
	}
	if err == nil {
		number, err = z.readNumber()
	}
	if err != nil {
		z.close() // A late answer would be taken for the next question's.
		return 0, err
	}
	return number, nil
}

func (z *zygote) readNumber() (int32, error) {
	var number [4]byte
	_, err := io.ReadFull(z.control, number[:])
	return int32(binary.BigEndian.Uint32(number[:])), err
}

// close ends the zygote and its workers, which are its process group.
func (z *zygote) close() {
	z.exited.Do(func() {
		_ = syscall.Kill(-z.command.Process.Pid, syscall.SIGKILL)
		z.control.Close()
		_ = z.command.Wait()
	})
}

// socketPair returns our end of a new channel, and the end to hand over.
func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock() // macOS cannot open them close-on-exec.
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	local, remote := os.NewFile(uintptr(ends[0]), "local"), os.NewFile(uintptr(ends[1]), "remote")
	defer local.Close()
	conn, err := net.FileConn(local)
	if err != nil {
		remote.Close()
		return nil, nil, err
	}
	return conn.(*net.UnixConn), remote, nil
}
