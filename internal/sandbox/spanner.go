package sandbox

import (
	"cmp"
	"slices"
	"strings"
)

func spannerBehaviour() *behaviour {
	return &behaviour{
		kinds: map[string]*kind{
			"instances": {complete: completeSpannerInstance, inUse: refuseProtectedDatabases},
			"databases": {id: databaseID, complete: completeDatabase, created: runFirstStatements, inUse: refuseProtectedDatabase, maskRequired: true},
		},
		methods: map[string]handler{"databases.updateDdl": updateDDL, "databases.getDdl": getDDL},
	}
}

// completeSpannerInstance shows the size in both units, from whichever of them the request gave.
func completeSpannerInstance(_ *call, body, old object) error {
	nodes, units := integer(body, "nodeCount"), integer(body, "processingUnits")
	newNodes := nodes != 0 && nodes != integer(old, "nodeCount")
	newUnits := units != 0 && units != integer(old, "processingUnits")
	if newNodes && newUnits && units != nodes*1000 {
		return invalid("Only one of node_count and processing_units may be given.")
	}
	if newNodes || units == 0 {
		units = nodes * 1000
	}
	if units == 0 {
		return nil
	}
	body["processingUnits"] = number(units)
	delete(body, "nodeCount")
	if units%1000 == 0 {
		body["nodeCount"] = number(units / 1000)
	}
	return nil
}

// databaseID reads the create statement, which is in the database's own dialect.
func databaseID(c *call, _ object) (string, error) {
	words := strings.Fields(text(c.body, "createStatement"))
	if len(words) != 3 || !strings.EqualFold(words[0]+" "+words[1], "CREATE DATABASE") {
		return "", invalid("createStatement must read CREATE DATABASE and the database's id.")
	}
	quote := "`"
	if c.body["databaseDialect"] == "POSTGRESQL" {
		quote = `"`
		if len(list(c.body, "extraStatements")) > 0 {
			return "", invalid("DDL statements other than <CREATE DATABASE> are not allowed in database creation request for PostgreSQL-enabled databases.")
		}
	}
	id := strings.Trim(words[2], quote)
	if strings.ContainsAny(id, "`\"") || id == words[2] && strings.Contains(id, "-") {
		return "", invalid("Invalid create statement: in this dialect the id %s must be quoted with %s.", words[2], quote)
	}
	return id, nil
}

func completeDatabase(c *call, body, old object) error {
	if old != nil {
		return nil
	}
	request := c.settable(c.body, c.requestSchema())
	fill(body, pick(request, "encryptionConfig"))
	fill(body, object{"databaseDialect": cmp.Or(text(request, "databaseDialect"), "GOOGLE_STANDARD_SQL"), "versionRetentionPeriod": "1h"})
	_, err := withStatements(nil, list(c.body, "extraStatements"))
	return err
}

func runFirstStatements(c *call, _ object) {
	schema, _ := withStatements(nil, list(c.body, "extraStatements")) // completeDatabase has run them once
	c.saveSchema(schema)
}

func (c *call) saveSchema(statements []any) {
	c.store.edit(c.path, func(r *record) { r.Notes = object{"statements": statements} })
}

// withStatements returns a schema after some DDL. It knows only which tables, indexes and views there are.
func withStatements(schema, statements []any) ([]any, error) {
	schema = slices.Clone(schema)
	for _, statement := range statements {
		verb, name := readStatement(text(statement))
		i := slices.IndexFunc(schema, func(earlier any) bool {
			earlierVerb, earlierName := readStatement(text(earlier))
			return earlierVerb == "CREATE" && strings.EqualFold(earlierName, name)
		})
		switch {
		case verb == "CREATE" && i >= 0:
			return nil, failure(codePrecondition, "Duplicate name in schema: %s.", name)
		case verb == "DROP" && i < 0:
			return nil, failure(codeNotFound, "Table, index or view not found: %s", name)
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

func updateDDL(c *call) (any, error) {
	c = c.at(c.target())
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	if len(list(c.body, "statements")) == 0 {
		return nil, invalid("The request must have at least one statement.")
	}
	schema, err := withStatements(list(r.Notes, "statements"), list(c.body, "statements"))
	if err != nil {
		return nil, err
	}
	c.saveSchema(schema)
	return c.conclude(effect{}, nil)
}

func getDDL(c *call) (any, error) {
	r, err := c.find(c.target())
	if err != nil {
		return nil, err
	}
	return with(nil, object{"statements": nilIfNone(list(r.Notes, "statements"))}), nil
}

func refuseProtectedDatabase(_ *call, database object) error {
	if database["enableDropProtection"] == true {
		return failure(codePrecondition, "The database %s has drop protection enabled.", database["name"])
	}
	return nil
}

func refuseProtectedDatabases(c *call, _ object) error {
	for _, database := range c.store.bodies(c.path + "/databases") {
		if err := refuseProtectedDatabase(c, database); err != nil {
			return err
		}
	}
	return nil
}
