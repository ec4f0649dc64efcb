package model

// Discovery is a config for what exists in a project, and what went into it.
type Discovery struct {
	// Config is YAML.
	Config    string       `json:"config"`
	Resources []Discovered `json:"resources"`
	// Types counts those that were listed. Owned and Automatic count the resources that are left out because a
	// deployment has them, or because Google or another resource made them.
	Types     int `json:"types"`
	Owned     int `json:"owned"`
	Automatic int `json:"automatic"`
	// Unread is what may be missing from the config.
	Unread []Unread `json:"unread,omitempty"`
}

// Discovered is one resource of such a config.
type Discovered struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	FullName string `json:"fullName"`
	// Omitted has the paths of the values that are left out although they are no defaults, such as passwords.
	Omitted []string `json:"omitted,omitempty"`
}

// Unread is a list, resource or policy that a discovery could not take in.
type Unread struct {
	Type string `json:"type"`
	// Place is the resource, parent or location, unless all of the type is meant.
	Place   string `json:"place,omitempty"`
	Message string `json:"message"`
}

// DiscoveryProgress says how far a discovery is. Each resource that is found may add lists of its own.
type DiscoveryProgress struct {
	Lists int `json:"lists"`
	Done  int `json:"done"`
	Found int `json:"found"`
}
