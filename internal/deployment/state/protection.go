package state

import (
	"cmp"
	"slices"

	"github.com/dm-gateway/gateway/internal/deployment/model"
	"github.com/dm-gateway/gateway/internal/provider/address"
	"github.com/dm-gateway/gateway/internal/store"
)

// A record that must not be deleted has claims on itself and on all that it lies in, so that any deletion can look
// them up. Their keys leave the project out, since that may be given by its id or by its number.

const wholeProjectKey = "protect:project"

// DeletionKeys are the keys of the claims that may forbid a resource's deletion.
func DeletionKeys(id address.Identity) (itself, contents string) {
	if isProject(id) {
		return wholeProjectKey, wholeProjectKey
	}
	id = id.InProject("-")
	return "protect:" + id.Key(), "protect:" + ContainerKey(id)
}

// ContainerKey is how the resources that lie in this one know it.
func ContainerKey(id address.Identity) string { return id.API + " " + id.Name }

// ContainerKeys has the ContainerKey of whatever may enclose a resource.
func ContainerKeys(id address.Identity) (keys []string) {
	for at, char := range id.Name {
		if char == '/' {
			keys = append(keys, id.API+" "+id.Name[:at])
		}
	}
	return keys
}

func isProject(id address.Identity) bool { return id.Name == "projects/"+cmp.Or(id.ID, id.Project) }

// ProjectOf returns the project that a resource is, or else the one that it is in.
func ProjectOf(id address.Identity) string {
	if isProject(id) {
		return cmp.Or(id.ID, id.Project)
	}
	return id.Project
}

func (r *Record) protectionKeys() []string {
	if r == nil || r.Kind != KindResource || !r.Identity.Known() || !r.DeletePolicy.Keeps() {
		return nil
	}
	var keys []string
	if !isProject(r.Identity) || r.DeletePolicy == model.PreventDeletion {
		keys = append(keys, wholeProjectKey)
	}
	if itself, _ := DeletionKeys(r.Identity); r.DeletePolicy == model.PreventDeletion {
		keys = append(keys, itself)
	}
	for _, container := range ContainerKeys(r.Identity.InProject("-")) {
		keys = append(keys, "protect:"+container)
	}
	return keys
}

// PutRecord stores a record in place of an earlier version, which may be nil, along with the claims that protect it.
func PutRecord(deploymentID int64, before, after *Record) Edit {
	row := after.Row(deploymentID)
	held := before.protectionKeys()
	wanted := after.protectionKeys()
	return func(tx *store.Tx) error {
		if err := tx.PutRecord(row); err != nil || slices.Equal(held, wanted) {
			return err
		}
		for _, key := range held {
			if err := tx.DeleteClaim(key, row.ID); err != nil {
				return err
			}
		}
		for _, key := range wanted {
			if err := tx.PutClaim(store.Claim{Key: key, RecordID: row.ID}); err != nil {
				return err
			}
		}
		return nil
	}
}
