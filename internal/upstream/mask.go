package upstream

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// shortestMasked is the length below which masking a credential would garble ordinary words.
	shortestMasked = 6
	mask           = "***"
)

// Spellings lists the ways in which a message may quote a secret, longest first: as it is, without the line
// break that often ends one, escaped for JSON, Go or a URL, and in base64.
func Spellings(secret string) []string {
	var spellings []string
	for _, text := range []string{secret, strings.TrimSpace(secret)} {
		asJSON, _ := json.Marshal(text) // a string always marshals
		asGo := strconv.Quote(text)
		spellings = append(spellings, text, string(asJSON[1:len(asJSON)-1]), asGo[1:len(asGo)-1],
			url.QueryEscape(text), url.PathEscape(text), base64.RawStdEncoding.EncodeToString([]byte(text)))
	}
	slices.SortFunc(spellings, LongestFirst)
	return slices.Compact(spellings)
}

// LongestFirst orders secrets so that masking one never leaves the rest of another that contains it.
func LongestFirst(a, b string) int {
	if len(a) != len(b) {
		return len(b) - len(a)
	}
	return strings.Compare(a, b)
}

// maskSecrets keeps the call's credentials, and those given, out of an error's text.
func (c *call) maskSecrets(text string, more ...string) string {
	secrets := slices.Concat(c.Secrets, more)
	if c.BasicAuth != nil {
		secrets = append(secrets, c.BasicAuth.Password)
	}
	var spellings []string
	for _, secret := range secrets {
		// A server may quote a header's value without its scheme.
		for _, part := range []string{secret, secret[strings.LastIndexByte(secret, ' ')+1:]} {
			if len(part) >= shortestMasked {
				spellings = append(spellings, Spellings(part)...)
			}
		}
	}
	slices.SortFunc(spellings, LongestFirst)
	for _, spelling := range spellings {
		text = strings.ReplaceAll(text, spelling, mask)
	}
	return text
}
