// Package fake makes up what Google's servers would choose: ids, etags, addresses and times.
package fake

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/dm-gateway/gateway/internal/sandbox/ident"
)

// Caller is who the sandbox says made every change.
const Caller = "user@example.com"

// Organisation is the parent of whatever project or folder exists beforehand.
const Organisation = "organizations/100000000001"

// Certificate stands for any certificate. It holds nothing.
const Certificate = "-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----\n"

// Timestamp spells a time as Google does.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000000Z") }

// Digest is a stable number for a value.
func Digest(v any) uint64 {
	sum := sha256.Sum256(fmt.Append(nil, v)) // maps print in key order
	return binary.BigEndian.Uint64(sum[:])
}

// Tag spells a number as an etag or fingerprint.
func Tag(n uint64) string {
	return base64.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, n))
}

// NewTag returns a random etag or fingerprint.
func NewTag() string { return Tag(rand.Uint64()) }

// Digits spells n as a decimal id of a fixed width, at most 19.
func Digits(n uint64, width int) string { return "1" + fmt.Sprintf("%020d", n)[21-width:] }

// NewDigits returns a random decimal id of a fixed width, at most 19.
func NewDigits(width int) string { return Digits(rand.Uint64(), width) }

// Letters spells n as a lower-case word of at most 13 letters.
func Letters(n uint64, width int) string {
	word := make([]byte, width)
	for i := range word {
		word[i], n = 'a'+byte(n%26), n/26
	}
	return string(word)
}

// Address makes up a stable IPv4 address under a two-part prefix.
func Address(prefix string, seed any) string {
	n := Digest(seed)
	return fmt.Sprintf("%s.%d.%d", prefix, n%250, 2+n>>8%250)
}

// ProjectNumber returns the number that the sandbox gives a project id. It is the same in every run.
func ProjectNumber(id string) string {
	if ident.IsNumeric(id) {
		return id
	}
	return Digits(Digest(id), 12)
}
