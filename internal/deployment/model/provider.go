package model

import (
	"time"

	"github.com/dm-gateway/gateway/internal/provider/definition"
)

// TypeProvider is a provider that a project has registered. Its credentials are redacted.
type TypeProvider struct {
	ID         int64
	Created    time.Time
	Definition *definition.Definition
}

// RegisterMode says what to do about a provider of the same name.
type RegisterMode int

// The ways to register a provider.
const (
	Insert RegisterMode = iota
	Overwrite
	Merge
)
