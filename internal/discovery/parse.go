package discovery

import (
	"errors"
	"fmt"

	"github.com/dm-gateway/gateway/internal/discovery/internal/packed"
)

// Parse reads a Google discovery document.
func Parse(data []byte) (*Document, error) {
	description, err := packed.ReadDescription(data)
	if err != nil {
		return nil, fmt.Errorf("not a valid discovery document: %w", err)
	}
	if len(description.Resources) == 0 && len(description.Methods) == 0 {
		return nil, errors.New("the description has no methods")
	}
	return newDocument(description), nil
}
