package binding

import "fmt"

// Kind says how a deployment treats a type.
type Kind int

// The kinds of type.
const (
	Resource     Kind = iota
	Action            // one call of a method
	Grant             // one member of another resource's IAM policy
	Switch            // on or off, and shared between deployments; not found while off
	TypeProvider      // a provider declared in a config
)

func (k Kind) String() string {
	return [...]string{"resource", "action", "grant", "switch", "typeProvider"}[k]
}

// Verb is something that every type does in the same way.
type Verb string

// The verbs. All but IAM are also the keys of a methodMap.
const (
	Create    Verb = "create"
	Get       Verb = "get"
	List      Verb = "list"
	Update    Verb = "update"
	Delete    Verb = "delete"
	Undelete  Verb = "undelete"
	IAM       Verb = "IAM"
	GetPolicy Verb = "getIamPolicy"
	SetPolicy Verb = "setIamPolicy"
)

// UnsupportedError means that a type has no method for a verb.
type UnsupportedError struct {
	Type string
	Verb Verb
}

func (e *UnsupportedError) Error() string {
	key := string(e.Verb)
	if e.Verb == IAM {
		key = "getIamPolicy and methodMap.setIamPolicy"
	}
	return fmt.Sprintf("%s has no %s method that can address one of its resources; if the API has one, "+
		"name it in a provider's methodMap.%s and give its parameters in inputMappings", e.Type, e.Verb, key)
}
