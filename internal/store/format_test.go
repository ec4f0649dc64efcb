package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"testing"
)

// Each released format has a dump from each database in testdata. All hold the same deployment, in mid-operation.
func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	for format := range migrationNames() {
		t.Run(fmt.Sprint(format+1), func(t *testing.T) {
			onBoth(t, func(t *testing.T, state string) {
				driver := "sqlite"
				if IsPostgres(state) {
					driver = "pgx"
				}
				db := must(sql.Open(driver, state))
				must(db.Exec(string(must(os.ReadFile(fmt.Sprintf("testdata/format-%d.%s.sql", format+1, driver))))))
				check(t, db.Close())

				r, ctx, data := startReplica(t, state, DispatchOptions{}), t.Context(), json.RawMessage(`{"k":1}`)
				d := must(r.Deployment(ctx, "p", "d"))
				same(t, must(r.Manifest(ctx, d.ID, "m")).Source, data)
				same(t, must(r.Plan(ctx, "p", "d", "preview")).Data, data)
				same(t, must(r.Records(ctx, d.ID)), []Record{{"id", d.ID, "r", "identity", data}})
				same(t, must(r.Owner(ctx, "identity")), &OwnedError{"p", "d", "r"})
				same(t, must(r.Claims(ctx, "grant")), []Claim{{Key: "grant", RecordID: "id", Preexisting: true}})
				same(t, must(r.Provider(ctx, "p", "provider")).Definition, data)
				resumed := receive(t, r.attempts)
				same(t, must(r.Steps(ctx, resumed.ID)), []Step{{"r", data}})
				r.finish(t, resumed)
				same(t, queue(t, r.Store, "p", "next").ID > resumed.ID, true)
			})
		})
	}
}

func TestAStoredSettingIsFoundAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, state string) {
		s := must(Open(t.Context(), state))
		defer s.Close()
		check(t, s.Write(t.Context(), func(tx *Tx) error {
			return tx.do(`INSERT INTO settings (name, value) VALUES ('hash_key', $1)`, "stored")
		}))
		same(t, string(must(s.HashKey(t.Context()))), "stored")
		same(t, must(s.Cloud(t.Context(), "first")), must(s.Cloud(t.Context(), "second")))
	})
}
