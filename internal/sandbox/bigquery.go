package sandbox

import (
	"cmp"
	"fmt"
	"strings"
)

func bigQueryBehaviour() *behaviour {
	// A name reads Dataset project:dataset, or Table project:dataset.table.
	title := func(path string) string {
		return capitalised(strings.TrimSuffix(collectionOf(path), "s")) + " " + bigQueryID(path)
	}
	return &behaviour{
		legacy: true, envelope: withBoth,
		missing: func(_ *call, path string) error { return failure(codeNotFound, "Not found: %s", title(path)) },
		exists: func(_ *call, path string) error {
			return failure(codeExists, "Already Exists: %s", title(path)).withReason("duplicate")
		},
		stale: func(*call, string) error { return conditionNotMet("Precondition check failed.") },
		kinds: map[string]*kind{
			"datasets": {id: referencedID, complete: completeDataset, inUse: refuseFullDataset},
			"tables":   {id: referencedID, complete: completeTable},
			"routines": {id: referencedID, complete: func(c *call, body, _ object) error {
				fill(body, object{"language": "SQL", "routineReference": bigQueryReference(c.path)})
				return nil
			}},
		},
	}
}

func bigQueryID(path string) string {
	id := segmentAfter(path, "projects") + ":" + segmentAfter(path, "datasets")
	if collectionOf(path) != "datasets" {
		id += "." + lastSegment(path)
	}
	return id
}

func bigQueryReference(path string) object {
	reference := object{"projectId": segmentAfter(path, "projects"), "datasetId": segmentAfter(path, "datasets")}
	reference[strings.TrimSuffix(collectionOf(path), "s")+"Id"] = lastSegment(path)
	return reference
}

func referencedID(c *call, sent object) (string, error) {
	noun := strings.TrimSuffix(lastSegment(c.path), "s")
	id := text(sent, noun+"Reference", noun+"Id")
	if id == "" || noun != "table" && strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return "", invalid("Invalid %s ID %q. IDs must be alphanumeric (plus underscores) and must be at most 1024 characters long.", noun, id)
	}
	return id, nil
}

func completeDataset(c *call, body, old object) error {
	body["id"], body["datasetReference"] = bigQueryID(c.path), bigQueryReference(c.path)
	fill(body, pick(old, "location"))
	fill(body, object{"location": "US", "type": "DEFAULT", "maxTimeTravelHours": "168", "access": []any{
		object{"role": "WRITER", "specialGroup": "projectWriters"}, object{"role": "OWNER", "specialGroup": "projectOwners"},
		object{"role": "OWNER", "userByEmail": caller}, object{"role": "READER", "specialGroup": "projectReaders"},
	}})
	// The three basic roles read back under their older names.
	basic := object{"roles/bigquery.dataOwner": "OWNER", "roles/bigquery.dataEditor": "WRITER", "roles/bigquery.dataViewer": "READER"}
	for _, entry := range children(body, "access") {
		if older := basic[text(entry, "role")]; older != nil {
			entry["role"] = older
		}
	}
	return nil
}

func refuseFullDataset(c *call, _ object) error {
	if c.query.Get("deleteContents") != "true" && len(c.store.members(c.path+"/tables")) > 0 {
		return invalid("Dataset %s is still in use", bigQueryID(c.path)).withReason("resourceInUse")
	}
	return nil
}

func completeTable(c *call, body, old object) error {
	body["id"], body["tableReference"], body["type"] = bigQueryID(c.path), bigQueryReference(c.path), "TABLE"
	if body["view"] != nil {
		body["type"] = "VIEW"
	}
	fill(body, object{"location": c.lookup(ownerPath(c.path)).Body["location"], "numBytes": "0", "numLongTermBytes": "0", "numRows": "0"})
	respellTypes(child(body, "schema"))
	// The schema of a view or an external table only describes data that is elsewhere.
	if old["schema"] == nil || body["view"] != nil || body["externalDataConfiguration"] != nil {
		return nil
	}
	if fault := columnFault(child(body, "schema"), child(old, "schema")); fault != "" {
		return invalid("Provided Schema does not match Table %s. %s", bigQueryID(c.path), fault)
	}
	return nil
}

// respellTypes gives columns the older names of their types, as BigQuery answers with them.
func respellTypes(parent object) {
	older := map[string]string{"INT64": "INTEGER", "FLOAT64": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD", "DECIMAL": "NUMERIC", "BIGDECIMAL": "BIGNUMERIC"}
	for _, column := range children(parent, "fields") {
		name := strings.ToUpper(text(column, "type"))
		assign(column, nilIfEmpty(cmp.Or(older[name], name)), "type")
		respellTypes(column)
	}
}

// columnFault says why a schema or a record cannot follow another, or is "". An update may only add an optional
// column or make a required one optional.
func columnFault(next, old object) string {
	columns := map[string]object{}
	for _, column := range children(next, "fields") {
		columns[strings.ToLower(text(column, "name"))] = column
	}
	modeOf := func(column object) string { return strings.ToUpper(cmp.Or(text(column, "mode"), "NULLABLE")) }
	for _, before := range children(old, "fields") {
		name := text(before, "name")
		after := columns[strings.ToLower(name)]
		delete(columns, strings.ToLower(name))
		switch {
		case after == nil:
			return fmt.Sprintf("Field %s is missing in new schema", name)
		case after["type"] != before["type"]:
			return fmt.Sprintf("Field %s has changed type from %s to %s", name, before["type"], after["type"])
		case modeOf(after) != modeOf(before) && (modeOf(before) != "REQUIRED" || modeOf(after) != "NULLABLE"):
			return fmt.Sprintf("Field %s has changed mode from %s to %s", name, modeOf(before), modeOf(after))
		}
		if fault := columnFault(after, before); fault != "" {
			return fault
		}
	}
	for name, added := range columns {
		if modeOf(added) == "REQUIRED" {
			return fmt.Sprintf("Cannot add required fields to an existing schema. (field: %s)", name)
		}
	}
	return ""
}
