package definition

// Step is one entry of `updates`: what a change to some fields takes, beyond the type's general update.
type Step struct {
	// Fields are paths. One that ends in ".*", or is "*", stands for each field of that block.
	Fields []string `json:"fields"`
	// When is an expression. The step applies only while it is true.
	When string `json:"when,omitempty"`

	// Refuse and Replace say why the change cannot be made at all, or not in place. Warn is shown after it.
	Refuse  string `json:"refuse,omitempty"`
	Replace string `json:"replace,omitempty"`
	Warn    string `json:"warn,omitempty"`
	// Send is an expression for the value to write in place of the new one.
	Send string `json:"send,omitempty"`

	// Method is METHOD or METHOD:PLACE. Without it, Alone and Together split the general update.
	Method string `json:"method,omitempty"`
	// Alone gives each field a call of its own. Together names all of them in one, whichever has changed.
	Alone    bool `json:"alone,omitempty"`
	Together bool `json:"together,omitempty"`
	// Calls is an expression for a list of calls, each with a method, parameters and a body.
	Calls string `json:"calls,omitempty"`
	// AfterCreate says that the create does not take the fields, so an update follows it.
	AfterCreate bool `json:"afterCreate,omitempty"`
}

// Routes reports whether the step takes its fields out of the general update.
func (s *Step) Routes() bool { return s.Method != "" || s.Calls != "" || s.Alone || s.Together }
