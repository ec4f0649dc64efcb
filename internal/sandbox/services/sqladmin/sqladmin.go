// Package sqladmin emulates Cloud SQL's instances, databases, users and certificates.
package sqladmin

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/ident"
	"github.com/dm-gateway/gateway/internal/sandbox/lro"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/principal"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

// Behaviour is that of Cloud SQL. With denyDeleted, an instance that was deleted answers 403.
func Behaviour(denyDeleted bool) *api.Behaviour {
	return &api.Behaviour{
		Legacy: true, Envelope: apierr.ReasonsOnly, KindPrefix: "sql",
		Admit:   admitSQL,
		Missing: func(c *api.Call, path string) error { return missingSQL(c, path, denyDeleted) },
		Exists: func(_ *api.Call, path string) error {
			if respath.Collection(path) == "instances" {
				return apierr.New(apierr.Exists, "The Cloud SQL instance already exists.").WithReason("instanceAlreadyExists")
			}
			return apierr.New(apierr.Exists, "The resource %s already exists.", respath.Last(path))
		},
		Complete: func(c *api.Call, body, _ obj.Map) error {
			obj.Fill(body, obj.Pick(obj.Map{"project": c.Project(), "instance": respath.After(c.Path, "instances")}, c.ResourceSchema().Names()...))
			return nil
		},
		Kinds: map[string]*api.Kind{
			"instances": {ID: generic.NameField, Complete: completeSQLInstance, Created: createAdminUser, InUse: refuseProtectedInstance},
			"databases": generic.Defaults(func(*api.Call, obj.Map) obj.Map { return obj.Map{"charset": "UTF8", "collation": "en_US.UTF8"} }),
			"users": {
				ID: func(_ *api.Call, sent obj.Map) (string, error) {
					return userID(obj.Text(sent, "name"), obj.Text(sent, "host")), nil
				},
				Complete: func(c *api.Call, body, _ obj.Map) error {
					if password := obj.Text(body, "password"); password != "" {
						notePassword(c, respath.Last(c.Path), password)
					}
					at := strings.LastIndexByte(respath.Last(c.Path), '@')
					body["name"], body["host"] = respath.Last(c.Path)[:at], respath.Unescape(respath.Last(c.Path)[at+1:])
					return nil
				},
			},
		},
		Methods: map[string]api.Handler{
			"instances.performDiskShrink": generic.Editing(generic.Copying("targetSizeGb", "settings.dataDiskSizeGb")),
			"users.update":                generic.Update,
			"users.delete":                generic.Delete,
			"sslCerts.insert":             insertCertificate,
		},
	}
}

// userID keeps a user under name and host, which together tell it from others.
func userID(name, host string) string { return name + "@" + host }

func sqlInstancePath(path string) string {
	return "projects/" + respath.After(path, "projects") + "/instances/" + respath.After(path, "instances")
}

// admitSQL lets an instance run one operation at a time, and finds users, whose name may be in the query.
func admitSQL(c *api.Call) error {
	if r := c.Store.Resource(sqlInstancePath(c.Path)); r != nil && c.Route.Writes && r.BusyUntil.After(c.Now) {
		return apierr.New(apierr.Aborted, "Operation failed because another operation was already in progress. Try your request after the current operation is complete.").
			WithReason("operationInProgress")
	}
	if c.Route.Collection.Name != "users" || c.Route.Name == "list" || c.Route.Name == "insert" {
		return nil
	}
	users, name := sqlInstancePath(c.Path)+"/users", cmp.Or(respath.After(c.Path, "users"), c.Query.Get("name"))
	if name == "" {
		return apierr.Invalid("Invalid request: the user's name is missing.")
	}
	c.Path = users + "/" + respath.Escape(userID(name, c.Parameter("host")))
	for _, user := range c.Store.Members(users) {
		if c.Parameter("host") == "" && c.Lookup(c.Path) == nil && user.Body["name"] == name {
			c.Path = users + "/" + respath.Last(user.Path)
		}
	}
	return nil
}

func missingSQL(c *api.Call, path string, denyDeleted bool) error {
	switch {
	case c.Lookup(sqlInstancePath(path)) != nil:
		return apierr.New(apierr.NotFound, "Not Found")
	case denyDeleted && c.Store.Deleted(sqlInstancePath(path)):
		return apierr.New(apierr.Denied, "The client is not authorized to make this request.").WithReason("notAuthorized")
	}
	return apierr.New(apierr.NotFound, "The Cloud SQL instance does not exist.").WithReason("instanceDoesNotExist")
}

func completeSQLInstance(c *api.Call, body, old obj.Map) error {
	name, version := respath.Last(c.Path), obj.Text(c.Body, "settings", "settingsVersion")
	switch {
	case !ident.IsLabel(name, 98):
		return apierr.Invalid("Invalid request: instance name (%s).", respath.Unescape(name))
	case obj.Text(body, "settings", "tier") == "":
		return apierr.Invalid("Invalid request: Missing parameter: settings.tier.").WithReason("required")
	case old != nil && (version != "" || c.Request.Method == http.MethodPut) && version != obj.Text(old, "settings", "settingsVersion"):
		return apierr.ConditionNotMet("Precondition check failed: settings.settingsVersion is not the current one.").WithReason("staleData")
	}
	obj.Fill(body, obj.Pick(old, "region", "databaseVersion", "state"))
	obj.Fill(body, obj.Map{"region": "us-central1", "databaseVersion": "MYSQL_8_0"})
	if err := settleTLS(c, body); err != nil {
		return err
	}
	obj.Fill(body, sqlInstanceDefaults(c, body))
	body["databaseInstalledVersion"] = body["databaseVersion"]
	obj.Assign(body, strconv.Itoa(obj.Int(old, "settings", "settingsVersion")+1), "settings", "settingsVersion")
	for _, network := range obj.Children(body, "settings", "ipConfiguration", "authorizedNetworks") {
		obj.Fill(network, obj.Map{"kind": "sql#aclEntry", "name": ""})
	}
	if master := obj.Text(body, "masterInstanceName"); master != "" && !strings.Contains(master, ":") {
		body["masterInstanceName"] = c.Project() + ":" + master
	}
	return checkSQLUpdate(c, body, old)
}

func sqlInstanceDefaults(c *api.Call, body obj.Map) obj.Map {
	name, zone := respath.Last(c.Path), cmp.Or(obj.Text(body, "settings", "locationPreference", "zone"), obj.Text(body, "region")+"-a")
	return obj.Map{
		"backendType": "SECOND_GEN", "instanceType": "CLOUD_SQL_INSTANCE", "gceZone": zone, "state": "RUNNABLE",
		"connectionName":             c.Project() + ":" + obj.Text(body, "region") + ":" + name,
		"ipAddresses":                []any{obj.Map{"type": "PRIMARY", "ipAddress": fake.Address("34.72", c.Path)}},
		"serviceAccountEmailAddress": "p" + c.Store.ProjectNumber(c.Project()) + "-" + fake.Letters(fake.Digest(name), 6) + "@gcp-sa-cloud-sql" + principal.AccountDomain,
		"serverCaCert":               obj.Map{"kind": "sql#sslCert", "instance": name, "cert": fake.Certificate},
		"settings": obj.Map{
			"kind": "sql#settings", "activationPolicy": "ALWAYS", "availabilityType": "ZONAL", "connectorEnforcement": "NOT_REQUIRED",
			"dataDiskSizeGb": "10", "dataDiskType": "PD_SSD", "deletionProtectionEnabled": false, "edition": "ENTERPRISE",
			"pricingPlan": "PER_USE", "replicationType": "SYNCHRONOUS", "storageAutoResize": true, "storageAutoResizeLimit": "0",
			"authorizedGaeApplications": []any{},
			"locationPreference":        obj.Map{"kind": "sql#locationPreference", "zone": zone},
			"ipConfiguration":           obj.Map{"authorizedNetworks": []any{}, "ipv4Enabled": true, "requireSsl": false, "sslMode": "ALLOW_UNENCRYPTED_AND_ENCRYPTED"},
			"backupConfiguration": obj.Map{
				"kind": "sql#backupConfiguration", "enabled": false, "startTime": "12:00", "transactionLogRetentionDays": obj.Number(7),
				"backupRetentionSettings": obj.Map{"retainedBackups": obj.Number(7), "retentionUnit": "COUNT"},
			},
		},
	}
}

func createAdminUser(c *api.Call, instance obj.Map) {
	var name, host string
	switch engineOf(instance) {
	case "POSTGRES":
		name = "postgres"
	case "SQLSERVER":
		name = "sqlserver"
	default:
		name, host = "root", "%"
	}
	notePassword(c, userID(name, host), obj.Text(c.Body, "rootPassword"))
	c.Store.Put(c.Path+"/users/"+userID(name, host), &store.Record{Implied: true, Body: obj.Map{
		"kind": "sql#user", "name": name, "host": host, "instance": instance["name"], "project": c.Project(), "etag": fake.NewTag(),
	}})
}

func notePassword(c *api.Call, id, password string) {
	name := id[:strings.LastIndexByte(id, '@')]
	c.Store.SetNote("password", sqlInstancePath(c.Path)+"/users/"+name, password)
}

// Password returns the password that a user was last given.
func Password(records store.View, project, instance, user string) string {
	return obj.Text(records.Note("password", "projects/"+project+"/instances/"+instance+"/users/"+user))
}

func refuseProtectedInstance(c *api.Call, body obj.Map) error {
	if obj.At(body, "settings", "deletionProtectionEnabled") == true {
		return apierr.Invalid("The instance is protected. Please disable the deletion protection and try again.").WithReason("protectedInstanceCannotBeDeleted")
	}
	for _, other := range c.Store.Bodies(respath.Parent(c.Path)) {
		if other["masterInstanceName"] == c.Project()+":"+respath.Last(c.Path) {
			return apierr.Invalid("The requested operation is not valid for a replication master instance.").WithReason("invalidOperation")
		}
	}
	return nil
}

// insertCertificate answers with the certificate and a finished operation side by side.
func insertCertificate(c *api.Call) (any, error) {
	c = c.At(c.Path + "/" + fake.NewDigits(19))
	if _, err := generic.CreateAt(c, obj.With(c.Body, obj.Map{"cert": fake.Certificate})); err != nil {
		return nil, err
	}
	op := &store.Operation{}
	lro.DescribeSQL(c, op)
	return obj.Map{
		"kind": "sql#sslCertsInsert", "operation": lro.Start(c, op),
		"clientCert": obj.Map{"certInfo": c.Lookup(c.Path).Body, "certPrivateKey": "sandbox"},
	}, nil
}
