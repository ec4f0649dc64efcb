package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

type bytesize int64

func (b bytesize) String() string { return fmt.Sprintf("%.1f MB", float64(b)/1e6) }

// table prints the head of a Markdown table. Rows follow as they are measured.
func (l *lab) table(columns ...any) {
	fmt.Fprintln(l.out)
	l.row(columns...)
	fmt.Fprintln(l.out, strings.Repeat("|---", len(columns))+"|")
}

func (l *lab) row(cells ...any) {
	for _, cell := range cells {
		switch took, isTime := cell.(time.Duration); {
		case isTime && took >= time.Second:
			cell = fmt.Sprintf("%.2f s", took.Seconds())
		case isTime && took >= 10*time.Millisecond:
			cell = fmt.Sprintf("%.0f ms", took.Seconds()*1000)
		case isTime:
			cell = fmt.Sprintf("%.2f ms", took.Seconds()*1000)
		}
		fmt.Fprint(l.out, "| ", cell, " ")
	}
	fmt.Fprintln(l.out, "|")
}

type ratio float64

func ratioOf[T ~int64 | ~float64](a, b T) ratio { return ratio(a) / ratio(b) }

func (r ratio) String() string { return fmt.Sprintf("%.2fx", float64(r)) }

func (r ratio) atMost(target ratio) string {
	return verdict(r <= target, fmt.Sprintf("at most %gx", target))
}

func (r ratio) atLeast(target ratio) string {
	return verdict(r >= target, fmt.Sprintf("at least %gx", target))
}

func verdict(met bool, target string) string {
	if met {
		return target + ": met"
	}
	return target + ": **missed**"
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// typical is the median of several measurements.
func typical[T cmp.Ordered](count int, measure func() T) T {
	values := make([]T, count)
	for i := range values {
		values[i] = measure()
	}
	return median(values)
}

// samples collects the runs of named steps.
type samples struct {
	steps []string
	runs  map[string][]usage
}

func (s *samples) add(step string, cost usage) {
	if s.runs == nil {
		s.runs = map[string][]usage{}
	}
	if !s.has(step) {
		s.steps = append(s.steps, step)
	}
	s.runs[step] = append(s.runs[step], cost)
}

func (s *samples) addTime(step string, took time.Duration) { s.add(step, usage{took: took}) }

func (s *samples) has(step string) bool { return s.runs[step] != nil }

// median takes each figure by itself.
func (s *samples) median(step string) usage {
	var times, processor []time.Duration
	var peaks []bytesize
	for _, run := range s.runs[step] {
		times = append(times, run.took)
		peaks = append(peaks, run.peak)
		processor = append(processor, run.processor)
	}
	return usage{median(times), median(peaks), median(processor)}
}
