package deployment

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/store"
)

// A claim says that a record wants a grant or an enabled service, which several may share.
// The thing is removed with its last claim, and only if one of the claimants added it.
//
// A claim is committed before the thing is read, and marked as releasing before it is removed.
// So of a claim and a release that race, either the release sees the claim and leaves the thing,
// or it sees the claim afterwards and puts the thing back.

// reserveClaim counts the thing as preexisting until markClaims says that it had to be added.
func reserveClaim(tx *store.Tx, key, recordID string) error {
	claims, err := tx.LockClaims(key)
	if err != nil {
		return err
	}
	return tx.PutClaim(store.Claim{Key: key, RecordID: recordID, Preexisting: len(claims) == 0 || claims[0].Preexisting})
}

func markClaims(tx *store.Tx, key string, preexisting bool) error {
	claims, err := tx.LockClaims(key)
	for _, claim := range claims {
		if err == nil && claim.Preexisting != preexisting {
			claim.Preexisting = preexisting
			err = tx.PutClaim(claim)
		}
	}
	return err
}

// goesWith reports whether the thing is to be removed when the record gives up its claim.
func goesWith(claims []store.Claim, recordID string) bool {
	return slices.ContainsFunc(claims, func(c store.Claim) bool { return c.RecordID == recordID && !c.Preexisting }) &&
		!wantedByOthers(claims, recordID)
}

func wantedByOthers(claims []store.Claim, recordID string) bool {
	return slices.ContainsFunc(claims, func(c store.Claim) bool { return c.RecordID != recordID && !c.Releasing })
}

// beginRelease reports whether the thing must now be removed.
func beginRelease(tx *store.Tx, key, recordID string) (remove bool, err error) {
	claims, err := tx.LockClaims(key)
	for _, claim := range claims {
		if err == nil && claim.RecordID == recordID {
			claim.Releasing = true
			err = tx.PutClaim(claim)
		}
	}
	return goesWith(claims, recordID), err
}

// endRelease drops the claim, and reports whether anyone else wants the thing.
func endRelease(tx *store.Tx, key, recordID string) (wanted bool, err error) {
	claims, err := tx.LockClaims(key)
	if err != nil {
		return false, err
	}
	return wantedByOthers(claims, recordID), tx.DeleteClaim(key, recordID)
}
