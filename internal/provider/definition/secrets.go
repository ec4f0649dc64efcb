package definition

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/mapping"
	"github.com/dm-gateway/gateway/internal/sensitive"
	"github.com/dm-gateway/gateway/internal/value"
)

// IsAt reports whether a mapping writes to a location, such as mapping.Header, in any letter case.
func IsAt(spec mapping.Spec, location string) bool { return strings.EqualFold(spec.Location, location) }

// BasicAuth returns nil unless the provider has a password.
func (d *Definition) BasicAuth() *BasicAuth {
	if d.Credential == nil {
		return nil
	}
	return d.Credential.BasicAuth
}

// IsSecret reports whether a header or parameter is given a secret, or has a name that usually holds one.
func (d *Definition) IsSecret(name string) bool {
	return sensitive.IsParameter(name) ||
		slices.ContainsFunc(d.secretFields, func(field string) bool { return strings.EqualFold(field, name) })
}

// rewritten returns a copy with the password and each mapping passed through the functions.
func (d *Definition) rewritten(password func(string) string, spec func(mapping.Spec) mapping.Spec) *Definition {
	settings := func(s *Settings) *Settings {
		if s == nil {
			return nil
		}
		copied := *s
		copied.InputMappings = slices.Clone(s.InputMappings)
		for i, given := range copied.InputMappings {
			copied.InputMappings[i] = spec(given)
		}
		return &copied
	}
	copied := *d
	if auth := d.BasicAuth(); auth != nil {
		copied.Credential = &Credential{BasicAuth: &BasicAuth{User: auth.User, Password: password(auth.Password)}}
	}
	copied.Options, copied.CollectionOverrides = settings(d.Options), slices.Clone(d.CollectionOverrides)
	for i, override := range copied.CollectionOverrides {
		copied.CollectionOverrides[i].Options = settings(override.Options)
	}
	return &copied
}

// Redacted returns a copy without the password and the values of secret headers and parameters.
func (d *Definition) Redacted() *Definition {
	return d.rewritten(func(string) string { return value.Redacted }, d.RedactSpec)
}

// WithoutLiterals is Redacted, but keeps the credentials that name a secret rather than spell it out.
func (d *Definition) WithoutLiterals() *Definition {
	return d.rewritten(func(password string) string {
		if password == "" || strings.Contains(password, document.SecretOpening) {
			return password
		}
		return value.Redacted
	}, func(spec mapping.Spec) mapping.Spec {
		if !carriesCredentials(spec) || strings.Contains(spec.Value, document.SecretOpening) {
			return spec
		}
		return d.RedactSpec(spec)
	})
}

// LacksCredentials reports whether the password, or a secret header or parameter, is as Redacted leaves it.
func (d *Definition) LacksCredentials() (lacks bool) {
	d.rewritten(func(password string) string {
		lacks = lacks || password == value.Redacted
		return password
	}, func(spec mapping.Spec) mapping.Spec {
		lacks = lacks || spec.Value == value.Redacted
		return spec
	})
	return lacks
}

// RedactSpec masks the value of a mapping that fills a secret header, parameter or field.
func (d *Definition) RedactSpec(spec mapping.Spec) mapping.Spec {
	if !IsAt(spec, mapping.Path) && d.IsSecret(spec.FieldName) && !strings.Contains(spec.Value, "googleOauth2AccessToken") {
		spec.Value = value.Redacted
	}
	return spec
}

func carriesCredentials(spec mapping.Spec) bool {
	return IsAt(spec, mapping.Header) || IsAt(spec, mapping.Query)
}

// WithSecrets returns a copy with the value of each $(secret.…) in place. Reveal does that for one text, passing
// the values through escape. Only credentials may hold a secret: the rest of a provider is shown to viewers,
// and what it puts in a path or a body is stored.
func (d *Definition) WithSecrets(reveal func(text string, escape func(string) string) string) (*Definition, error) {
	rest := d.rewritten(func(string) string { return "" }, func(spec mapping.Spec) mapping.Spec {
		if carriesCredentials(spec) && quotesItsSecrets(asExpression(spec.Value)) {
			spec.Value = ""
		}
		return spec
	})
	if strings.Contains(string(value.Encode(rest)), document.SecretOpening) {
		return nil, document.Problems{{Message: "a provider may have $(secret.NAME) only in its password and in HEADER and QUERY mappings, " +
			"as plain text or within double quotes; give any other secret as a resource's property"}}
	}
	var fields []string
	revealed := d.rewritten(func(password string) string {
		return reveal(password, func(given string) string { return given })
	}, func(spec mapping.Spec) mapping.Spec {
		if strings.Contains(spec.Value, document.SecretOpening) {
			fields, spec.Value = append(fields, spec.FieldName), reveal(asExpression(spec.Value), insideQuotes)
		}
		return spec
	})
	revealed.secretFields = fields
	return revealed, nil
}

// asExpression quotes plain text, such as Bearer $(secret.key).
func asExpression(given string) string {
	if strings.ContainsAny(given, `"'`) || strings.Contains(given, "$.") {
		return given
	}
	return string(value.Encode(strings.TrimSpace(given)))
}

var quotedText = document.LazyPattern(`"(?:[^"\\]|\\.)*"`)

func quotesItsSecrets(expression string) bool {
	return !strings.Contains(quotedText().ReplaceAllString(expression, ""), document.SecretOpening)
}

// insideQuotes keeps a secret's value from being read as part of the expression around it. No header can
// hold the line break that often ends one.
func insideQuotes(given string) string {
	quoted := value.Encode(strings.TrimRight(given, "\r\n"))
	return string(quoted[1 : len(quoted)-1])
}

// SecretsIn lists the values of a request's secret headers and parameters.
func (d *Definition) SecretsIn(request *mapping.Request) (secrets []string) {
	if d.Options == nil && d.CollectionOverrides == nil {
		return nil
	}
	for _, fields := range []map[string][]string{request.Header, request.Query} {
		for name, values := range fields {
			if d.IsSecret(name) {
				secrets = append(secrets, values...)
			}
		}
	}
	return secrets
}
