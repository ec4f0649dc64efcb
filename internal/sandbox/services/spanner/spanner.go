// Package spanner emulates instances, databases and their schemas.
package spanner

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is that of Spanner.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Kinds: map[string]*api.Kind{
			"instances": {Complete: completeSpannerInstance, InUse: refuseProtectedDatabases},
			"databases": {ID: databaseID, Complete: completeDatabase, Created: runFirstStatements, InUse: refuseProtectedDatabase, MaskRequired: true},
		},
		Methods: map[string]api.Handler{"databases.updateDdl": updateDDL, "databases.getDdl": getDDL},
	}
}

// completeSpannerInstance shows the size in both units, from whichever of them the request gave.
func completeSpannerInstance(_ *api.Call, body, old obj.Map) error {
	nodes, units := obj.Int(body, "nodeCount"), obj.Int(body, "processingUnits")
	newNodes := nodes != 0 && nodes != obj.Int(old, "nodeCount")
	newUnits := units != 0 && units != obj.Int(old, "processingUnits")
	if newNodes && newUnits && units != nodes*1000 {
		return apierr.Invalid("Only one of node_count and processing_units may be given.")
	}
	if newNodes || units == 0 {
		units = nodes * 1000
	}
	if units == 0 {
		return nil
	}
	body["processingUnits"] = obj.Number(units)
	delete(body, "nodeCount")
	if units%1000 == 0 {
		body["nodeCount"] = obj.Number(units / 1000)
	}
	return nil
}

// databaseID reads the create statement, which is in the database's own dialect.
func databaseID(c *api.Call, _ obj.Map) (string, error) {
	words := strings.Fields(obj.Text(c.Body, "createStatement"))
	if len(words) != 3 || !strings.EqualFold(words[0]+" "+words[1], "CREATE DATABASE") {
		return "", apierr.Invalid("createStatement must read CREATE DATABASE and the database's id.")
	}
	quote := "`"
	if c.Body["databaseDialect"] == "POSTGRESQL" {
		quote = `"`
		if len(obj.List(c.Body, "extraStatements")) > 0 {
			return "", apierr.Invalid("DDL statements other than <CREATE DATABASE> are not allowed in database creation request for PostgreSQL-enabled databases.")
		}
	}
	id := strings.Trim(words[2], quote)
	if strings.ContainsAny(id, "`\"") || id == words[2] && strings.Contains(id, "-") {
		return "", apierr.Invalid("Invalid create statement: in this dialect the id %s must be quoted with %s.", words[2], quote)
	}
	return id, nil
}

func completeDatabase(c *api.Call, body, old obj.Map) error {
	if old != nil {
		return nil
	}
	request := generic.Settable(c, c.Body, c.RequestSchema())
	obj.Fill(body, obj.Pick(request, "encryptionConfig"))
	obj.Fill(body, obj.Map{"databaseDialect": cmp.Or(obj.Text(request, "databaseDialect"), "GOOGLE_STANDARD_SQL"), "versionRetentionPeriod": "1h"})
	_, err := withStatements(nil, obj.List(c.Body, "extraStatements"))
	return err
}

func runFirstStatements(c *api.Call, _ obj.Map) {
	schema, _ := withStatements(nil, obj.List(c.Body, "extraStatements")) // completeDatabase has run them once
	saveSchema(c, schema)
}

func saveSchema(c *api.Call, statements []any) {
	c.Store.Edit(c.Path, func(r *store.Record) { r.Notes = obj.Map{"statements": statements} })
}

// withStatements returns a schema after some DDL. It knows only which tables, indexes and views there are.
func withStatements(schema, statements []any) ([]any, error) {
	schema = slices.Clone(schema)
	for _, statement := range statements {
		verb, name := readStatement(obj.Text(statement))
		i := slices.IndexFunc(schema, func(earlier any) bool {
			earlierVerb, earlierName := readStatement(obj.Text(earlier))
			return earlierVerb == "CREATE" && strings.EqualFold(earlierName, name)
		})
		switch {
		case verb == "CREATE" && i >= 0:
			return nil, apierr.New(apierr.Precondition, "Duplicate name in schema: %s.", name)
		case verb == "DROP" && i < 0:
			return nil, apierr.New(apierr.NotFound, "Table, index or view not found: %s", name)
		case verb == "DROP":
			schema = slices.Delete(schema, i, i+1)
		default:
			schema = append(schema, statement)
		}
	}
	return schema, nil
}

// readStatement returns the first word of an unconditional statement about a table, index or view, and that thing's name.
func readStatement(statement string) (verb, name string) {
	words := strings.Fields(strings.NewReplacer("(", " (", "`", "", `"`, "").Replace(statement))
	if len(words) < 3 || !slices.Contains([]string{"TABLE", "INDEX", "VIEW"}, strings.ToUpper(words[1])) || strings.EqualFold(words[2], "IF") {
		return "", ""
	}
	return strings.ToUpper(words[0]), words[2]
}

func updateDDL(c *api.Call) (any, error) {
	c = c.At(c.Target())
	r, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	if len(obj.List(c.Body, "statements")) == 0 {
		return nil, apierr.Invalid("The request must have at least one statement.")
	}
	schema, err := withStatements(obj.List(r.Notes, "statements"), obj.List(c.Body, "statements"))
	if err != nil {
		return nil, err
	}
	saveSchema(c, schema)
	return lro.Conclude(c, store.Effect{}, nil)
}

func getDDL(c *api.Call) (any, error) {
	r, err := c.Find(c.Target())
	if err != nil {
		return nil, err
	}
	return obj.With(nil, obj.Map{"statements": obj.NilIfNone(obj.List(r.Notes, "statements"))}), nil
}

func refuseProtectedDatabase(_ *api.Call, database obj.Map) error {
	if database["enableDropProtection"] == true {
		return apierr.New(apierr.Precondition, "The database %s has drop protection enabled.", database["name"])
	}
	return nil
}

func refuseProtectedDatabases(c *api.Call, _ obj.Map) error {
	for _, database := range c.Store.Bodies(c.Path + "/databases") {
		if err := refuseProtectedDatabase(c, database); err != nil {
			return err
		}
	}
	return nil
}
