// Package bigquery emulates datasets, tables and routines.
package bigquery

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
)

// Behaviour is that of BigQuery.
func Behaviour() *api.Behaviour {
	// A name reads Dataset project:dataset, or Table project:dataset.table.
	title := func(path string) string {
		return ident.Capitalised(strings.TrimSuffix(respath.Collection(path), "s")) + " " + bigQueryID(path)
	}
	return &api.Behaviour{
		Legacy: true, Envelope: apierr.StatusAndReasons,
		Missing: func(_ *api.Call, path string) error { return apierr.New(apierr.NotFound, "Not found: %s", title(path)) },
		Exists: func(_ *api.Call, path string) error {
			return apierr.New(apierr.Exists, "Already Exists: %s", title(path)).WithReason("duplicate")
		},
		Stale: func(*api.Call, string) error { return apierr.ConditionNotMet("Precondition check failed.") },
		Kinds: map[string]*api.Kind{
			"datasets": {ID: referencedID, Complete: completeDataset, InUse: refuseFullDataset},
			"tables":   {ID: referencedID, Complete: completeTable},
			"routines": {ID: referencedID, Complete: func(c *api.Call, body, _ obj.Map) error {
				obj.Fill(body, obj.Map{"language": "SQL", "routineReference": bigQueryReference(c.Path)})
				return nil
			}},
		},
	}
}

func bigQueryID(path string) string {
	id := respath.After(path, "projects") + ":" + respath.After(path, "datasets")
	if respath.Collection(path) != "datasets" {
		id += "." + respath.Last(path)
	}
	return id
}

func bigQueryReference(path string) obj.Map {
	reference := obj.Map{"projectId": respath.After(path, "projects"), "datasetId": respath.After(path, "datasets")}
	reference[strings.TrimSuffix(respath.Collection(path), "s")+"Id"] = respath.Last(path)
	return reference
}

func referencedID(c *api.Call, sent obj.Map) (string, error) {
	noun := strings.TrimSuffix(respath.Last(c.Path), "s")
	id := obj.Text(sent, noun+"Reference", noun+"Id")
	if id == "" || noun != "table" && strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return "", apierr.Invalid("Invalid %s ID %q. IDs must be alphanumeric (plus underscores) and must be at most 1024 characters long.", noun, id)
	}
	return id, nil
}

func completeDataset(c *api.Call, body, old obj.Map) error {
	body["id"], body["datasetReference"] = bigQueryID(c.Path), bigQueryReference(c.Path)
	obj.Fill(body, obj.Pick(old, "location"))
	obj.Fill(body, obj.Map{"location": "US", "type": "DEFAULT", "maxTimeTravelHours": "168", "access": []any{
		obj.Map{"role": "WRITER", "specialGroup": "projectWriters"}, obj.Map{"role": "OWNER", "specialGroup": "projectOwners"},
		obj.Map{"role": "OWNER", "userByEmail": fake.Caller}, obj.Map{"role": "READER", "specialGroup": "projectReaders"},
	}})
	// The three basic roles read back under their older names.
	basic := obj.Map{"roles/bigquery.dataOwner": "OWNER", "roles/bigquery.dataEditor": "WRITER", "roles/bigquery.dataViewer": "READER"}
	for _, entry := range obj.Children(body, "access") {
		if older := basic[obj.Text(entry, "role")]; older != nil {
			entry["role"] = older
		}
	}
	return nil
}

func refuseFullDataset(c *api.Call, _ obj.Map) error {
	if c.Query.Get("deleteContents") != "true" && len(c.Store.Members(c.Path+"/tables")) > 0 {
		return apierr.Invalid("Dataset %s is still in use", bigQueryID(c.Path)).WithReason("resourceInUse")
	}
	return nil
}

func completeTable(c *api.Call, body, old obj.Map) error {
	body["id"], body["tableReference"], body["type"] = bigQueryID(c.Path), bigQueryReference(c.Path), "TABLE"
	if body["view"] != nil {
		body["type"] = "VIEW"
	}
	obj.Fill(body, obj.Map{"location": c.Lookup(respath.Owner(c.Path)).Body["location"], "numBytes": "0", "numLongTermBytes": "0", "numRows": "0"})
	respellTypes(obj.Child(body, "schema"))
	// The schema of a view or an external table only describes data that is elsewhere.
	if old["schema"] == nil || body["view"] != nil || body["externalDataConfiguration"] != nil {
		return nil
	}
	if fault := columnFault(obj.Child(body, "schema"), obj.Child(old, "schema")); fault != "" {
		return apierr.Invalid("Provided Schema does not match Table %s. %s", bigQueryID(c.Path), fault)
	}
	return nil
}

// respellTypes gives columns the older names of their types, as BigQuery answers with them.
func respellTypes(parent obj.Map) {
	older := map[string]string{"INT64": "INTEGER", "FLOAT64": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": "RECORD", "DECIMAL": "NUMERIC", "BIGDECIMAL": "BIGNUMERIC"}
	for _, column := range obj.Children(parent, "fields") {
		name := strings.ToUpper(obj.Text(column, "type"))
		obj.Assign(column, obj.NilIfEmpty(cmp.Or(older[name], name)), "type")
		respellTypes(column)
	}
}

// columnFault says why a schema or a record cannot follow another, or is "". An update may only add an optional
// column or make a required one optional.
func columnFault(next, old obj.Map) string {
	columns := map[string]obj.Map{}
	for _, column := range obj.Children(next, "fields") {
		columns[strings.ToLower(obj.Text(column, "name"))] = column
	}
	modeOf := func(column obj.Map) string { return strings.ToUpper(cmp.Or(obj.Text(column, "mode"), "NULLABLE")) }
	for _, before := range obj.Children(old, "fields") {
		name := obj.Text(before, "name")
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
