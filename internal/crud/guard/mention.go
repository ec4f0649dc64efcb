package guard

import (
	"net/url"
	"strings"

	"github.com/dm-gateway/gateway/internal/document"
	"github.com/dm-gateway/gateway/internal/provider/address"
)

// A mention is a value that names a project, or an account or resource in one.
type mention struct {
	path document.Path
	// key is the field that holds the text, in lower case and without separators.
	key, text string
	// project is an id or a number. It is empty for a folder, an organisation or an account's number.
	project string
}

// These patterns are conventions that Google's APIs share. They match keys, and text in lower case.
var (
	// grantKey holds those who are given something. Granting to an account is not using it.
	grantKey = document.LazyPattern(`^(?:(?:iam|exempted)?members?|role|bindings|entity|(?:user|group)byemail|` +
		`(?:defaultobject)?acl|access|sourceserviceaccounts)$`)
	// inertKey holds text that an API only keeps, or hands to the user's own program.
	inertKey = document.LazyPattern(`^(?:(?:user|resource)?labels|description|displayname|title|documentation|args|command|` +
		`(?:build)?env(?:ironment)?var(?:iable)?s)$`)
	projectKey = document.LazyPattern(`project(?:id|number)?s?$`)
	tableKey   = document.LazyPattern(`table|dataset|query|uri$`)

	principal = document.LazyPattern(`^(?:deleted:)?(?:serviceaccount|user|group|principal|principalset):[^\s,]+$`)
	container = document.LazyPattern(`^(?:folders|organizations)/\d+$`)
	// accountNumber tells nothing of the account's project.
	accountNumber = document.LazyPattern(`(?:^|serviceaccounts/)\d{15,}$`)

	wholeProject = document.LazyPattern(`^` + projectGroup + `$`)
	// projectInText has one group for each way to spell a project within a name.
	projectInText = document.LazyPattern(strings.Join([]string{
		`\bprojects/+` + projectGroup,
		`^project(?:_number)?:` + projectGroup,
		`(?:gcr\.io|\.pkg\.dev)/([a-z0-9-]+\.[a-z0-9.-]+/[a-z0-9-]+|[a-z0-9-]+)`, // an image
		`(?:^|[\s,/=])` + projectGroup + `:[\w-]+[:.][\w-]`,                      // PROJECT:REGION:INSTANCE, PROJECT:DATASET.TABLE
	}, "|"))
	projectOfTable = document.LazyPattern("(?:^|[\\s,(`]|bq://)" + projectGroup + "`?\\.`?\\w+`?\\.")
	account        = document.LazyPattern(`([a-z0-9._-]+)@([a-z0-9.-]+)\.gserviceaccount\.com`)
	// agentNumber is the project in the name of an account that Google made, such as NUMBER-compute or service-NUMBER.
	agentNumber = document.LazyPattern(`^(?:service-(?:project-)?)?(\d{6,})(?:-|$)`)
)

// projectGroup matches an id or a number. Old ids begin with a domain and a colon.
const projectGroup = `((?:[a-z0-9-]+\.[a-z0-9.-]+:)?[a-z0-9][a-z0-9-]*)`

var keySeparators = strings.NewReplacer("_", "", "-", "")

// mentionsIn finds what a JSON value would make an API use.
func mentionsIn(value any) []mention {
	var finder mentionFinder
	finder.walk(value, nil, "")
	return finder.found
}

type mentionFinder struct{ found []mention }

// walk appends to path in place, so that a deep value costs no more than a flat one.
func (f *mentionFinder) walk(value any, path document.Path, key string) {
	switch value := value.(type) {
	case map[string]any:
		if key == "parent" && (value["type"] == "folder" || value["type"] == "organization") {
			id, _ := document.ScalarText(value["id"])
			f.add(path, key, id, "")
		}
		for name, child := range value {
			childKey := keySeparators.Replace(strings.ToLower(name))
			isVariable := childKey == "value" && (key == "env" || key == "items")
			if isVariable || grantKey().MatchString(childKey) || inertKey().MatchString(childKey) {
				continue
			}
			f.scan(name, path, "")
			f.walk(child, append(path, document.Step{Kind: document.Field, Key: name}), childKey)
		}
	case []any:
		for i, item := range value {
			f.walk(item, append(path, document.Step{Kind: document.Item, Index: i}), key)
		}
	default:
		text, _ := document.ScalarText(value)
		if inner := jsonIn(text); inner != nil && len(path) < document.MaxDepth {
			f.walk(inner, path, key)
		} else {
			f.scan(text, path, key)
		}
	}
}

// jsonIn decodes text that holds an object or a list, as some annotations do.
func jsonIn(text string) any {
	if !strings.HasPrefix(text, "{") && !strings.HasPrefix(text, "[") {
		return nil
	}
	value, _ := document.DecodeValue([]byte(text)) // anything else is scanned as text
	return value
}

func (f *mentionFinder) scan(text string, path document.Path, key string) {
	plain := strings.TrimSpace(text)
	if unescaped, err := url.PathUnescape(plain); err == nil {
		plain = unescaped
	}
	plain = strings.ToLower(plain)
	holdsAccount := strings.Contains(key, "serviceaccount") || strings.HasSuffix(key, "identity") || key == "email"
	switch {
	case principal().MatchString(plain) && !holdsAccount:
	case container().MatchString(plain), accountNumber().MatchString(plain) && (holdsAccount || !address.IsNumber(plain)):
		f.add(path, key, text, "")
	case projectKey().MatchString(key) && wholeProject().MatchString(plain):
		f.add(path, key, text, plain)
	case strings.ContainsAny(plain, "/:@."):
		for _, project := range projectsIn(plain, key) {
			f.add(path, key, text, project)
		}
	}
}

func (f *mentionFinder) add(path document.Path, key, text, project string) {
	f.found = append(f.found, mention{path: append(document.Path{}, path...), key: key, text: text, project: project})
}

func projectsIn(text, key string) (projects []string) {
	matches := projectInText().FindAllStringSubmatch(text, -1)
	if tableKey().MatchString(key) {
		matches = append(matches, projectOfTable().FindAllStringSubmatch(text, -1)...)
	}
	for _, groups := range matches {
		project := strings.Replace(strings.Join(groups[1:], ""), "/", ":", 1)
		// Without "projects/" before it, a number may be a time of day or part of an address.
		if !address.IsNumber(project) || strings.Contains(groups[0], "project") {
			projects = append(projects, project)
		}
	}
	for _, groups := range account().FindAllStringSubmatch(text, -1) {
		projects = append(projects, projectOfAccount(groups[1], groups[2]))
		if number := agentNumber().FindStringSubmatch(groups[1]); number != nil {
			projects = append(projects, number[1])
		}
	}
	return projects
}

// projectOfAccount reads the two halves of NAME@DOMAIN.gserviceaccount.com.
func projectOfAccount(name, domain string) string {
	project, custom := strings.CutSuffix(domain, ".iam")
	if !custom {
		project = name
	}
	if id, scope, scoped := strings.Cut(project, "."); scoped {
		return scope + ":" + id
	}
	return project
}
