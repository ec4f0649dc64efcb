package definition

import (
	"cmp"
	"fmt"
	"time"
)

// Shutdown is the announced end of an API, or of some of its collections.
type Shutdown struct {
	// Name is what people call the service.
	Name string `json:"name,omitempty"`
	// Date is its last day, as YYYY-MM-DD. An override without one withdraws the shutdown.
	Date string `json:"date,omitempty"`
	// Advice says what to use in its place.
	Advice string `json:"advice,omitempty"`
}

// Due reports whether the last day has begun.
func (s *Shutdown) Due() bool { return time.Now().UTC().Format(time.DateOnly) >= s.Date }

// Service names what shuts down.
func (s *Shutdown) Service() string { return cmp.Or(s.Name, "this type's API") }

// Notice is the warning for whoever uses the type.
func (s *Shutdown) Notice() string {
	notice := fmt.Sprintf("%s has a shutdown date of %s, after which nothing can be made or changed there", s.Service(), s.Date)
	if s.Advice != "" {
		notice += "; " + s.Advice
	}
	return notice
}
