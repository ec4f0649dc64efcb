package sandbox_test

import (
	"net/netip"
	"testing"

	"github.com/dm-gateway/gateway/internal/sandbox"
)

func TestSQLKeepsTLSSettingsAValidPair(t *testing.T) {
	const db, mode, required = sql + "/db", "settings ipConfiguration sslMode", "settings ipConfiguration requireSsl"
	tls := func(fields string) string { return `{"settings": {"ipConfiguration": {` + fields + `}}}` }
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", sql, `{"name": "db", "databaseVersion": "POSTGRES_15", "settings": {"tier": "db-f1-micro"}}`)
	c.refuses("PATCH", db, tls(`"requireSsl": true, "sslMode": "ALLOW_UNENCRYPTED_AND_ENCRYPTED"`), 400, "conflicting")
	c.refuses("PATCH", db, tls(`"requireSsl": true, "sslMode": "ENCRYPTED_ONLY"`), 400, "conflicting")
	c.ok("PATCH", db, tls(`"requireSsl": true`))
	c.get(db).has(mode, "TRUSTED_CLIENT_CERTIFICATE_REQUIRED")
	c.ok("PATCH", db, tls(`"sslMode": "ENCRYPTED_ONLY"`))
	c.get(db).has(required, "false")
	c.ok("POST", sql, `{"name": "ms", "databaseVersion": "SQLSERVER_2022_STANDARD", "settings": {"tier": "t", "ipConfiguration": {"requireSsl": true}}}`)
	c.get(sql+"/ms").has(mode, "ENCRYPTED_ONLY")
}

func TestSQLChangesThatNeedTheirOwnCall(t *testing.T) {
	const db = sql + "/db"
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", sql, `{"name": "db", "databaseVersion": "POSTGRES_15", "maintenanceVersion": "R1", "settings": {"tier": "small", "dataDiskSizeGb": "20"}}`)
	c.refuses("PATCH", db, `{"databaseVersion": "POSTGRES_16", "settings": {"tier": "large"}}`, 400, "together")
	c.refuses("PATCH", db, `{"maintenanceVersion": "R2", "settings": {"tier": "large"}}`, 400, "maintenance version")
	c.refuses("PATCH", db, `{"settings": {"edition": "ENTERPRISE_PLUS", "userLabels": {"a": "b"}}}`, 400, "edition")
	c.refuses("PATCH", db, `{"databaseVersion": "POSTGRES_14"}`, 400, "cannot be upgraded")
	c.refuses("PATCH", db, `{"settings": {"dataDiskSizeGb": "15"}}`, 400, "cannot decrease")
	c.ok("PATCH", db, `{"databaseVersion": "POSTGRES_16", "settings": {"tier": "small"}}`)
	c.ok("PATCH", db, `{"maintenanceVersion": "R2"}`)
	c.ok("PATCH", db, `{"settings": {"edition": "ENTERPRISE_PLUS", "tier": "large"}}`)
	c.ok("POST", db+"/performDiskShrink", `{"targetSizeGb": "15"}`)
	c.get(db).has("databaseInstalledVersion", "POSTGRES_16", "maintenanceVersion", "R2", "settings tier", "large", "settings dataDiskSizeGb", "15")
}

func TestSQLRootPasswordCountsOnlyAtCreation(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", sql, `{"name": "db", "databaseVersion": "POSTGRES_15", "rootPassword": "first", "settings": {"tier": "t"}}`)
	c.ok("PATCH", sql+"/db", `{"rootPassword": "second"}`)
	equal(t, c.SQLPassword("demo", "db", "postgres"), "first")
	c.ok("PUT", sql+"/db/users?name=postgres", `{"password": "second"}`)
	c.ok("PUT", sql+"/db/users?name=postgres", `{}`)
	equal(t, c.SQLPassword("demo", "db", "postgres"), "second")
}

func TestSpannerDialectsAndStatements(t *testing.T) {
	const instances = "spanner.googleapis.com/v1/projects/demo/instances"
	const databases, table = instances + "/main/databases", `"CREATE TABLE a (id INT64) PRIMARY KEY (id)"`
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", instances, `{"instanceId": "main", "instance": {"nodeCount": 1}}`)
	c.ok("PATCH", instances+"/main", `{"instance": {"processingUnits": 500}, "fieldMask": "processingUnits"}`)
	c.get(instances+"/main").has("nodeCount", "", "processingUnits", "500")

	c.refuses("POST", databases, `{"createStatement": "CREATE DATABASE my-db"}`, 400, "quoted")
	c.refuses("POST", databases, "{\"createStatement\": \"CREATE DATABASE `pg`\", \"databaseDialect\": \"POSTGRESQL\"}", 400, "quoted")
	c.refuses("POST", databases, `{"createStatement": "CREATE DATABASE pg", "databaseDialect": "POSTGRESQL", "extraStatements": [`+table+`]}`, 400, "not allowed")
	c.ok("POST", databases, `{"createStatement": "CREATE DATABASE \"pg\"", "databaseDialect": "POSTGRESQL", "encryptionConfig": {"kmsKeyName": "k"}}`)
	c.ok("PATCH", databases+"/pg?updateMask=enableDropProtection", `{"enableDropProtection": true}`)
	c.get(databases+"/pg").has("databaseDialect", "POSTGRESQL", "encryptionConfig kmsKeyName", "k")
	c.refuses("DELETE", databases+"/pg", "", 400, "drop protection")
	c.refuses("DELETE", instances+"/main", "", 400, "drop protection")

	c.ok("POST", databases, `{"createStatement": "CREATE DATABASE db", "extraStatements": [`+table+`]}`)
	c.refuses("PATCH", databases+"/db/ddl", `{"statements": [`+table+`]}`, 400, "Duplicate name in schema: a")
	c.ok("PATCH", databases+"/db/ddl", `{"statements": ["CREATE TABLE b(id INT64)", "DROP TABLE a"]}`)
	c.get(databases+"/db/ddl").has("statements", "[CREATE TABLE b(id INT64)]")
}

func TestRedisVersionChangesByUpgrade(t *testing.T) {
	const instances = "redis.googleapis.com/v1/" + location + "/instances"
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", instances+"?instanceId=cache", `{"tier": "BASIC", "redisVersion": "REDIS_6_X"}`)
	c.refuses("PATCH", instances+"/cache?updateMask=redis_version", `{"redisVersion": "REDIS_7_0"}`, 400, "only these fields")
	c.refuses("POST", instances+"/cache:upgrade", `{"redisVersion": "REDIS_5_0"}`, 400, "newer")
	c.ok("POST", instances+"/cache:upgrade", `{"redisVersion": "REDIS_7_0"}`)
	c.get(instances+"/cache").has("redisVersion", "REDIS_7_0")
}

func TestBigQueryColumnsAreOnlyAddedOrRelaxed(t *testing.T) {
	const datasets = "bigquery.googleapis.com/bigquery/v2/projects/demo/datasets"
	const table, id, buyer = datasets + "/shop/tables/orders", `{"name": "id", "type": "INT64"}`, `{"name": "buyer", "type": "RECORD", "fields": [{"name": "town", "type": "STRING"}]}`
	schema := func(columns string) string {
		return `{"tableReference": {"tableId": "orders"}, "schema": {"fields": [` + columns + `]}}`
	}
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", datasets, `{"datasetReference": {"datasetId": "shop"}}`)
	c.ok("POST", datasets+"/shop/tables", schema(`{"name": "id", "type": "INTEGER", "mode": "REQUIRED"}`))
	c.ok("PATCH", table, schema(id+","+buyer)).has("schema fields 0 type", "INTEGER")
	for columns, fault := range map[string]string{
		id: "buyer is missing",
		id + `, {"name": "buyer", "type": "RECORD"}`:                             "town is missing",
		buyer + `, {"name": "id", "type": "STRING"}`:                             "changed type",
		buyer + `, {"name": "id", "type": "INT64", "mode": "REQUIRED"}`:          "changed mode",
		id + "," + buyer + `, {"name": "n", "type": "DATE", "mode": "REQUIRED"}`: "Cannot add required",
	} {
		c.refuses("PATCH", table, schema(columns), 400, fault)
	}
}

func TestMySQLHasARootUserWithoutBeingGivenAPassword(t *testing.T) {
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", sql, `{"name": "db", "settings": {"tier": "t"}}`)
	c.get(sql+"/db/users").has("items 0 name", "root", "items 0 host", "%")
	c.ok("DELETE", sql+"/db/users?name=root&host=%25", "")
	c.get(sql+"/db/users").has("items 0 name", "")
}

func TestFilestoreGivesAnInstanceItsAddress(t *testing.T) {
	const instances = "file.googleapis.com/v1/projects/demo/locations/us-central1-a/instances"
	c := newCloud(t, sandbox.Options{})
	c.ok("POST", instances+"?instanceId=share", `{"tier": "BASIC_HDD", "networks": [{"network": "default"}]}`)
	if _, err := netip.ParseAddr(c.get(instances + "/share").at("networks 0 ipAddresses 0")); err != nil {
		t.Error(err)
	}
}
