package state

import (
	"slices"

	"github.com/dm-gateway/gateway/internal/store"
)

// A claim says that a record wants a grant or an enabled service, which several may share.
// The thing is removed with its last claim, and only if one of the claimants added it.
//
// A claim is committed before the thing is read, and marked as releasing before it is removed.
// So of a claim and a release that race, either the release sees the claim and leaves the thing,
// or it sees the claim afterwards and puts the thing back. The marked claim stays until then, so
// that a release that is interrupted does the same when it is resumed.

// ReserveClaim counts the thing as preexisting until MarkClaims says that it had to be added.
func ReserveClaim(tx *store.Tx, key, recordID string) error {
	claims, err := tx.LockClaims(key)
	if err != nil {
		return err
	}
	return tx.PutClaim(store.Claim{Key: key, RecordID: recordID, Preexisting: len(claims) == 0 || claims[0].Preexisting})
}

// MarkClaims says whether the thing was there before its claims. If so, no release removes it.
func MarkClaims(tx *store.Tx, key string, preexisting bool) error {
	claims, err := tx.LockClaims(key)
	if err != nil {
		return err
	}
	for _, claim := range claims {
		if claim.Preexisting == preexisting {
			continue
		}
		claim.Preexisting = preexisting
		if err := tx.PutClaim(claim); err != nil {
			return err
		}
	}
	return nil
}

// DisownClaims counts all that a record claims as preexisting, so that no release removes it.
func DisownClaims(tx *store.Tx, r *Record) error {
	for _, key := range slices.Sorted(slices.Values(r.ClaimKeys())) {
		if err := MarkClaims(tx, key, true); err != nil {
			return err
		}
	}
	return nil
}

// goesWith reports whether the thing is to be removed when the record gives up its claim.
func goesWith(claims []store.Claim, recordID string) bool {
	return slices.ContainsFunc(claims, func(c store.Claim) bool { return c.RecordID == recordID && !c.Preexisting }) &&
		!wantedByOthers(claims, recordID)
}

func wantedByOthers(claims []store.Claim, recordID string) bool {
	return slices.ContainsFunc(claims, func(c store.Claim) bool { return c.RecordID != recordID && !c.Releasing })
}

func isReleasing(claims []store.Claim, recordID string) bool {
	return slices.ContainsFunc(claims, func(c store.Claim) bool { return c.RecordID == recordID && c.Releasing })
}

// BeginRelease reports whether the thing must now be removed. A claim that has never come to that is dropped at once.
func BeginRelease(tx *store.Tx, key, recordID string) (remove bool, err error) {
	claims, err := tx.LockClaims(key)
	switch {
	case err != nil:
		return false, err
	case goesWith(claims, recordID):
		return true, tx.PutClaim(store.Claim{Key: key, RecordID: recordID, Releasing: true})
	case isReleasing(claims, recordID):
		return false, nil
	}
	return false, tx.DeleteClaim(key, recordID)
}

// BeginEviction is BeginRelease for a thing that is to go whoever added it, unless another record wants it.
func BeginEviction(tx *store.Tx, key, recordID string) (remove bool, err error) {
	claims, err := tx.LockClaims(key)
	switch {
	case err != nil:
		return false, err
	case wantedByOthers(claims, recordID):
		return BeginRelease(tx, key, recordID)
	}
	return true, tx.PutClaim(store.Claim{Key: key, RecordID: recordID, Releasing: true})
}

// EndRelease drops the claim, unless the thing must first be put back for someone who has claimed it meanwhile.
func EndRelease(tx *store.Tx, key, recordID string) (putBack bool, err error) {
	claims, err := tx.LockClaims(key)
	if err != nil {
		return false, err
	}
	if isReleasing(claims, recordID) && wantedByOthers(claims, recordID) {
		return true, nil
	}
	return false, tx.DeleteClaim(key, recordID)
}
