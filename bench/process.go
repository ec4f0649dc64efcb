package main

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// usage is what something cost.
type usage struct {
	took time.Duration
	peak bytesize
	// processor is the time that it ran for, which a busy machine changes little.
	processor time.Duration
}

func (l *lab) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = l.dir, l.env
	return cmd
}

// execute runs a command that must succeed.
func (l *lab) execute(cmd *exec.Cmd) (usage, string) {
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	began := time.Now()
	l.check(cmd.Start())
	sampled := watchMemory(cmd.Process.Pid)
	err := cmd.Wait()
	took, together := time.Since(began), sampled()
	if err != nil {
		l.Fatalf("%s: %v\n%s", cmd, err, output.Bytes()[max(0, output.Len()-2000):])
	}
	largest := bytesize(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) << 10
	return usage{took, max(together, largest), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, output.String()
}

// cli runs the gateway's binary with the words of the line, and then the flags.
func (l *lab) cli(line string, flags ...string) usage {
	cost, _ := l.execute(l.command(l.gateway, append(strings.Fields(line), flags...)...))
	return cost
}

// server is a process that serves HTTP until its scope ends.
type server struct {
	lab  *lab
	url  string
	pid  int
	stop func()
	// log is the file that has its standard error.
	log string
	// token, if set, is sent in place of the one that may do everything.
	token string
}

func (l *lab) background(cmd *exec.Cmd) *server {
	l.check(cmd.Start())
	s := &server{lab: l, pid: cmd.Process.Pid, stop: sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
		_ = cmd.Wait()
	})}
	l.Cleanup(s.stop)
	return s
}

// start returns when the binary has printed its address. Its log goes to a file.
func (l *lab) start(args ...string) *server {
	cmd := l.command(l.gateway, append(args, "--listen=127.0.0.1:0")...)
	log, err := os.CreateTemp(l.dir, "log-")
	l.check(err)
	defer log.Close()
	cmd.Stderr = log
	out, err := cmd.StdoutPipe()
	l.check(err)
	s := l.background(cmd)
	s.log = log.Name()
	greeting, _ := bufio.NewReader(out).ReadString('\n')
	go io.Copy(io.Discard, out) //nolint:errcheck // it ends with the process
	var serving bool
	if _, s.url, serving = strings.Cut(strings.TrimSpace(greeting), " is serving at "); !serving {
		complaint, _ := os.ReadFile(log.Name())
		l.Fatalf("%s did not start: %s", cmd, complaint)
	}
	return s
}

// sandbox starts the stand-in with no delays but those given.
func (l *lab) sandbox(flags ...string) *server {
	return l.start(append([]string{"sandbox"}, flags...)...)
}

// slowSandbox starts the stand-in with delays like Google's.
func (l *lab) slowSandbox(flags ...string) *server {
	cloud := l.sandbox(append(flags, "--latency="+l.latency.String(), "--rollout="+l.rollout.String())...)
	// The sandbox too parses a description on first use, which is no part of any tool's time.
	cloud.get("/iam.googleapis.com/v1/projects/" + project + "/serviceAccounts")
	cloud.get("/run.googleapis.com/v2/projects/" + project + "/locations/us-central1/services")
	cloud.get("/cloudresourcemanager.googleapis.com/v1/projects/" + project)
	return cloud
}

// serve starts a gateway as in production: callers need a token, calls are signed, and every request is logged.
func (l *lab) serve(upstream *server, state string, flags ...string) *server {
	return l.start(append([]string{"serve", "--upstream=" + upstream.url, "--state=" + state}, flags...)...)
}

// peak is the most memory that the server's own process has held so far.
func (s *server) peak() bytesize {
	peak := memoryOf(strconv.Itoa(s.pid), "VmHWM")
	if peak == 0 {
		s.lab.Fatal("/proc does not tell the server's memory")
	}
	return peak
}

// cost is what the server's own process takes for some work, which must succeed.
func (s *server) cost(work func() error) usage {
	before := s.processorTime()
	took := timed(func() { s.lab.check(work()) })
	return usage{took: took, processor: s.processorTime() - before}
}

// processorTime reads the clock that clock_getcpuclockid names on Linux. The ticks in /proc are too coarse.
func (s *server) processorTime() time.Duration {
	var now unix.Timespec
	s.lab.check(unix.ClockGettime(int32(^s.pid<<3|2), &now))
	return time.Duration(now.Nano())
}

// cli runs a command against the server.
func (s *server) cli(line string) time.Duration {
	cost, _ := s.output(line)
	return cost.took
}

func (s *server) output(line string) (usage, string) {
	cmd := s.lab.command(s.lab.gateway, append(strings.Fields(line), "--server="+s.url)...)
	cmd.Env = append(cmd.Environ(), "GATEWAY_TOKEN="+cmp.Or(s.token, token))
	return s.lab.execute(cmd)
}

// as returns the server as another caller sees it.
func (s *server) as(token string) *server {
	other := *s
	other.token = token
	return &other
}

// gcloud runs a deployment-manager command against the server.
func (s *server) gcloud(line string) time.Duration {
	cmd := s.lab.command("gcloud", strings.Fields("deployment-manager "+line)...)
	cmd.Env = append(cmd.Environ(), "CLOUDSDK_API_ENDPOINT_OVERRIDES_DEPLOYMENTMANAGER="+s.url+"/", "CLOUDSDK_AUTH_ACCESS_TOKEN="+token,
		"CLOUDSDK_CORE_CHECK_GCE_METADATA=false", "CLOUDSDK_CORE_DISABLE_PROMPTS=1", "CLOUDSDK_SURVEY_DISABLE_PROMPTS=true",
		"CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK=true", "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true")
	cost, _ := s.lab.execute(cmd)
	return cost.took
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
