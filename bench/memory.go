package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// memoryOf reads one field of a process's status. It is zero once the process has ended.
func memoryOf(pid, field string) (size bytesize) {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &size)
	return size << 10
}

// memoryOfTree counts a process with its descendants, such as OpenTofu with its provider.
func memoryOfTree(pid string) bytesize {
	size := memoryOf(pid, "VmRSS")
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			size += memoryOfTree(child)
		}
	}
	return size
}

// watchMemory samples a tree of processes until the function that it returns is asked for the peak.
func watchMemory(pid int) (stop func() bytesize) {
	result := make(chan bytesize)
	go func() {
		for peak := bytesize(0); ; {
			select {
			case result <- peak:
				return
			case <-time.After(100 * time.Millisecond):
				peak = max(peak, memoryOfTree(strconv.Itoa(pid)))
			}
		}
	}()
	return func() bytesize { return <-result }
}
