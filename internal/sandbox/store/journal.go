package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

const (
	journalHeader = `{"sandbox":1}` + "\n"
	// A journal is rewritten once it holds this many entries more than twice its records.
	journalSlack = 2000
	// A rewrite drops the operations that ended longer ago than this.
	operationLife = 24 * time.Hour
)

// journal keeps a store in a file, as one JSON line for each call that changed something. Processes take
// turns under a file lock, and each first reads what the others appended. A killed process can leave only
// an unfinished last line, of a call that it never answered.
type journal struct {
	path    string
	lock    *lockedfile.Mutex
	file    *os.File
	opened  fs.FileInfo
	offset  int64 // how much of the file is in the store
	entries int
}

func openJournal(path string) (*journal, error) {
	j := &journal{path: path, lock: lockedfile.MutexAt(path + ".lock")}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, j.failed(err)
	}
	unlock, err := j.lock.Lock()
	if err != nil {
		return nil, j.failed(err)
	}
	defer unlock()
	if err := j.open(); err != nil {
		return nil, errors.Join(j.failed(err), j.close())
	}
	return j, nil
}

func (j *journal) failed(err error) error {
	return fmt.Errorf("the sandbox's state file %s: %w", j.path, err)
}

func (j *journal) open() (err error) {
	if j.file, err = os.OpenFile(j.path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	header := make([]byte, len(journalHeader))
	n, err := j.file.ReadAt(header, 0)
	switch {
	case n == 0 && errors.Is(err, io.EOF):
		if _, err := j.file.WriteAt([]byte(journalHeader), 0); err != nil {
			return err
		}
	case string(header) != journalHeader:
		return errors.New("it was not written by this version of the sandbox")
	}
	j.offset, j.entries = int64(len(journalHeader)), 0
	j.opened, err = j.file.Stat()
	return err
}

func (j *journal) close() error {
	file := j.file
	if j.file, j.opened = nil, nil; file == nil {
		return nil
	}
	return file.Close()
}

func (j *journal) transact(s *Store, work func() error) error {
	unlock, err := j.lock.Lock()
	if err != nil {
		return j.failed(err)
	}
	defer unlock()
	// After a failure the file is closed, so that the next call rebuilds the store from it.
	if err := j.catchUp(s); err != nil {
		return errors.Join(j.failed(err), j.close())
	}
	outcome := work()
	if err := j.append(s); err != nil {
		return errors.Join(j.failed(err), j.close())
	}
	return outcome
}

func (j *journal) catchUp(s *Store) error {
	info, err := os.Stat(j.path)
	if err != nil || j.opened == nil || !os.SameFile(info, j.opened) {
		s.clear()
		if err := errors.Join(j.close(), j.open()); err != nil {
			return err
		}
		info = j.opened
	}
	if info.Size() == j.offset {
		return nil
	}
	lines := bufio.NewReader(io.NewSectionReader(j.file, j.offset, info.Size()-j.offset))
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return j.file.Truncate(j.offset)
		}
		var changes map[string]*Record
		if err == nil {
			err = obj.Decode(line, &changes)
		}
		if err != nil {
			return fmt.Errorf("at byte %d: %w", j.offset, err)
		}
		for key, r := range changes {
			s.load(key, r)
		}
		j.offset, j.entries = j.offset+int64(len(line)), j.entries+len(changes)
	}
}

func (j *journal) append(s *Store) error {
	if len(s.changed) == 0 {
		return nil
	}
	line, err := json.Marshal(s.changed)
	if err != nil {
		return err
	}
	n, err := j.file.WriteAt(append(line, '\n'), j.offset)
	if err != nil {
		return err
	}
	j.offset, j.entries = j.offset+int64(n), j.entries+len(s.changed)
	clear(s.changed)
	if j.entries > 2*len(s.records)+journalSlack {
		return j.rewrite(s)
	}
	return nil
}

// rewrite replaces the file by one without superseded entries. Every process then reads it afresh.
func (j *journal) rewrite(s *Store) error {
	maps.DeleteFunc(s.records, func(_ string, r *Record) bool {
		return r.Operation != nil && r.Operation.Done && time.Since(r.Operation.Due) > operationLife
	})
	content := bytes.NewBufferString(journalHeader)
	if err := json.NewEncoder(content).Encode(s.records); err != nil {
		return err
	}
	if err := os.WriteFile(j.path+".new", content.Bytes(), 0o600); err != nil {
		return err
	}
	return os.Rename(j.path+".new", j.path)
}
