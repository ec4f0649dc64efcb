package merge

import (
	"hash/crc32"
	"strconv"
)

// defaultsKey holds, in each observed object, a checksum of every field that the server filled in by itself.
// That tells its defaults from other people's values later on, and stores neither.
const defaultsKey = "\x00defaults"

func defaultsOf(observed any) map[string]any { return asObject(asObject(observed)[defaultsKey]) }

func checksum(v any) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(canonical(nil, v))), 36)
}

// isDefault reports whether a live field is still as the server filled it in.
func (n node) isDefault(key string) bool {
	live := asObject(n.live)[key]
	if live == nil {
		return false
	}
	sum, known := defaultsOf(n.observed)[key]
	return n.defaulted || n.addedInDoubt() || known && sum == checksum(live)
}

// sharedDefaults counts the fields of live that are as the server filled them in for observed.
func sharedDefaults(observed, live any) (count int) {
	for key, sum := range defaultsOf(observed) {
		if sum == checksum(asObject(live)[key]) {
			count++
		}
	}
	return count
}

// noteDefaults returns the checksums of the undeclared fields that were not sent, or were sent as the server had made them.
func noteDefaults(f field, notes *memo, declared, after map[string]any) any {
	sums := map[string]any{}
	for key, value := range after {
		if declared[key] != nil || value == nil || f.child(key).outputOnly() {
			continue
		}
		sent := asObject(notes.sent)[key]
		if sum, known := notes.defaults[key]; sent == nil || notes.defaulted || known && sum == checksum(sent) {
			sums[key] = checksum(value)
		}
	}
	if len(sums) == 0 {
		return nil
	}
	return sums
}
