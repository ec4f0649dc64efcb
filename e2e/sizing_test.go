package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dm-gateway/gateway/internal/sandbox"
	"github.com/dm-gateway/gateway/internal/testenv"
)

// TestMeasureCosts prints the figures in docs/operate/sizing.md: GATEWAY_TEST_MEASURE=200 go test ./e2e -run MeasureCosts -v.
func TestMeasureCosts(t *testing.T) {
	count := numberFromEnvironment(t, "GATEWAY_TEST_MEASURE", 0)
	if count == 0 {
		t.Skip("GATEWAY_TEST_MEASURE is not set")
	}
	database, cloud := testenv.Postgres(t), startRemoteCloud(t, sandbox.Options{})
	g := cloud.serve(t, database)
	for _, round := range []struct{ name, image string }{{"create", "app:1"}, {"new image", "app:2"}, {"no change", "app:2"}, {"delete", ""}} {
		cloud.ResetCalls()
		began := g.metric(t, "process_cpu_seconds_total")
		for i := range count { // one at a time, so that no call is shared
			if name := fmt.Sprintf("app-%04d", i); round.image == "" {
				g.Destroy(name)
			} else {
				g.Deploy(name, stackConfig(name, round.image))
			}
		}
		calls, writes := cloud.Calls(), 0
		for _, call := range calls {
			if call.Write {
				writes++
			}
		}
		each := func(total float64) float64 { return total / float64(count) }
		t.Logf("%s: %.1f calls, %.1f of them writes; %.1f ms of processor time; %.0f MB resident; bytes a deployment: %s",
			round.name, each(float64(len(calls))), each(float64(writes)), each(1000*(g.metric(t, "process_cpu_seconds_total")-began)),
			g.metric(t, "process_resident_memory_bytes")/1e6, tableSizes(t, database, count))
	}
}

func (p *gatewayProcess) metric(t *testing.T, name string) float64 {
	_, rest, _ := strings.Cut(string(p.OK(http.MethodGet, "/metrics", nil).Body), "\n"+name+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseFloat(text, 64)
	mustSucceed(t, err)
	return value
}

// tableSizes counts indexes too, and no dead rows.
func tableSizes(t *testing.T, database string, deployments int) (sizes string) {
	conn, err := pgx.Connect(t.Context(), database)
	mustSucceed(t, err)
	defer conn.Close(context.Background())
	const tables = "deployments,records,claims,manifests,operations,steps"
	_, err = conn.Exec(t.Context(), "VACUUM FULL "+tables)
	mustSucceed(t, err)
	mustSucceed(t, conn.QueryRow(t.Context(), `SELECT string_agg(name || ' ' || pg_total_relation_size(name::regclass) / $2, ', ')
		FROM unnest(string_to_array($1, ',')) name`, tables, deployments).Scan(&sizes))
	return sizes
}
