package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// Postgres returns the URL of an empty database that lasts as long as the test: on the server that
// GATEWAY_TEST_POSTGRES names, or else in a cluster of its own.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("GATEWAY_TEST_POSTGRES")
	if server == "" {
		return StartPostgres(t).URL
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal("GATEWAY_TEST_POSTGRES is not a URL")
	}
	name := "test_" + strings.ToLower(rand.Text())
	if err := execute(server, "CREATE DATABASE "+name); err != nil {
		t.Fatalf("creating a database: %v", err)
	}
	t.Cleanup(func() {
		if err := execute(server, "DROP DATABASE "+name+" WITH (FORCE)"); err != nil {
			t.Errorf("dropping the database: %v", err)
		}
	})
	address.Path = "/" + name
	return address.String()
}

func execute(server, statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// Cluster is a throwaway PostgreSQL server on loopback.
type Cluster struct {
	URL string // of an empty database

	t        T
	settings []string
	programs string
	dir      string
	port     int
	account  *syscall.Credential
	server   *exec.Cmd
	exited   chan struct{}
}

// StartPostgres starts a cluster that is the test's alone, and removes it afterwards.
// The settings, such as "fsync=on", win over those that make it quick.
func StartPostgres(t T, settings ...string) *Cluster {
	t.Helper()
	c := &Cluster{t: t, settings: settings, programs: postgresPrograms(t), port: freePort(t)}
	c.URL = fmt.Sprintf("postgres://gateway@127.0.0.1:%d/postgres?sslmode=disable", c.port)
	var err error
	// Not t.TempDir, whose parent another account cannot enter.
	if c.dir, err = os.MkdirTemp("", "gateway-postgres-"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		c.signal(syscall.SIGQUIT)
		_ = os.RemoveAll(c.dir)
	})
	if os.Geteuid() == 0 {
		c.leaveRoot()
	}
	initdb := c.command("initdb", "--pgdata=data", "--username=gateway", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C")
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	c.Start()
	return c
}

// Start starts a stopped cluster and waits until it answers.
func (c *Cluster) Start() {
	c.t.Helper()
	log, err := os.Create(filepath.Join(c.dir, "log"))
	if err != nil {
		c.t.Fatal(err)
	}
	defer log.Close()
	server := c.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(c.port), "-k", "",
		"-c", "fsync=off", "-c", "shared_buffers=32MB")
	for _, setting := range c.settings {
		server.Args = append(server.Args, "-c", setting)
	}
	server.Stderr = log
	if err := server.Start(); err != nil {
		c.t.Fatal(err)
	}
	exited := make(chan struct{})
	c.server, c.exited = server, exited
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	for deadline := time.After(time.Minute); execute(c.URL, "SELECT 1") != nil; {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		text, _ := os.ReadFile(log.Name())
		c.t.Fatalf("PostgreSQL did not start:\n%s", text)
	}
}

// Stop cuts off every client and shuts the cluster down. Its data stays.
func (c *Cluster) Stop() { c.signal(syscall.SIGINT) }

// Restart is Stop and Start.
func (c *Cluster) Restart() {
	c.t.Helper()
	c.Stop()
	c.Start()
}

func (c *Cluster) signal(how os.Signal) {
	if c.server != nil {
		_ = c.server.Process.Signal(how) // it may have ended already
		<-c.exited
		c.server = nil
	}
}

func (c *Cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.programs, program), args...)
	cmd.Dir = c.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.account}
	return cmd
}

// leaveRoot gives the cluster to an ordinary account, as PostgreSQL will not run as root.
func (c *Cluster) leaveRoot() {
	account, err := user.Lookup("nobody")
	if err != nil {
		c.t.Fatal(err)
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	if err := os.Chown(c.dir, uid, gid); err != nil {
		c.t.Fatal(err)
	}
	c.account = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// postgresPrograms returns the folder of initdb and postgres, which Debian keeps off the PATH.
func postgresPrograms(t T) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(Require(t, "initdb"))
}

func freePort(t T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
