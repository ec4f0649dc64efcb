package merge

import "strings"

// Project has a project's two names. The number takes a call to find, so it is empty until a Result asks for it.
type Project struct{ ID, Number string }

type projectAliases struct {
	Project
	askedForNumber bool
}

// same reports whether two links differ only in naming the project by its id and by its number.
func (p *projectAliases) same(a, b string) bool {
	if p == nil || p.ID == "" || !strings.Contains(a, p.ID) && !strings.Contains(b, p.ID) {
		return false
	}
	a, b = p.byID(a), p.byID(b)
	endsIn := func(link, end string) bool { return strings.Contains(end, "/") && strings.HasSuffix(link, "/"+end) }
	return a == b || endsIn(a, b) || endsIn(b, a)
}

func (p *projectAliases) byID(link string) string {
	parts := strings.Split(link, "/")
	for i, part := range parts {
		namesProject := len(parts) == 1 || i > 0 && parts[i-1] == "projects"
		if !namesProject || part == "" || strings.Trim(part, "0123456789") != "" {
			continue
		}
		if p.Number == "" {
			p.askedForNumber = true
		} else if part == p.Number {
			parts[i] = p.ID
		}
	}
	return strings.Join(parts, "/")
}
