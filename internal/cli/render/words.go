package render

import (
	"fmt"
	"strings"
	"time"
)

// FirstLine is a message as a table has room for it.
func FirstLine(message string) string {
	first, _, _ := strings.Cut(message, "\n")
	return first
}

// Elapsed rounds a duration for people.
func Elapsed(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	return d.Round(time.Second).String()
}

// ClockTime is in the local zone.
func ClockTime(t time.Time) string { return t.Local().Format(time.DateTime) }

// InWords spells one of the API's constants as prose.
func InWords[T ~string](constant T) string {
	return strings.ToLower(strings.ReplaceAll(string(constant), "_", " "))
}

// Count gives a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
