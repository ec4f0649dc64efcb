package sandbox

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// sqlBehaviour is that of Cloud SQL. With denyDeleted, an instance that was deleted answers 403.
func sqlBehaviour(denyDeleted bool) *behaviour {
	return &behaviour{
		legacy: true, envelope: withReasons, kindPrefix: "sql",
		admit:   admitSQL,
		missing: func(c *call, path string) error { return missingSQL(c, path, denyDeleted) },
		exists: func(_ *call, path string) error {
			if collectionOf(path) == "instances" {
				return failure(codeExists, "The Cloud SQL instance already exists.").withReason("instanceAlreadyExists")
			}
			return failure(codeExists, "The resource %s already exists.", lastSegment(path))
		},
		complete: func(c *call, body, _ object) error {
			fill(body, pick(object{"project": c.project(), "instance": segmentAfter(c.path, "instances")}, c.resourceSchema().Names()...))
			return nil
		},
		kinds: map[string]*kind{
			"instances": {id: nameField, complete: completeSQLInstance, created: createAdminUser, inUse: refuseProtectedInstance},
			"databases": defaults(func(*call, object) object { return object{"charset": "UTF8", "collation": "en_US.UTF8"} }),
			"users": {
				id: func(_ *call, sent object) (string, error) { return userID(text(sent, "name"), text(sent, "host")), nil },
				complete: func(c *call, body, _ object) error {
					if password := text(body, "password"); password != "" {
						c.notePassword(lastSegment(c.path), password)
					}
					at := strings.LastIndexByte(lastSegment(c.path), '@')
					body["name"], body["host"] = lastSegment(c.path)[:at], plainPath(lastSegment(c.path)[at+1:])
					return nil
				},
			},
		},
		methods: map[string]handler{
			"instances.performDiskShrink": editing(copying("targetSizeGb", "settings.dataDiskSizeGb")),
			"users.update":                updateResource,
			"users.delete":                deleteResource,
			"sslCerts.insert":             insertCertificate,
		},
	}
}

// nameField takes a new resource's id from its name, which must be given.
func nameField(_ *call, sent object) (string, error) {
	if text(sent, "name") == "" {
		return "", invalid("Required field 'name' not specified").withReason("required")
	}
	return text(sent, "name"), nil
}

// userID keeps a user under name and host, which together tell it from others.
func userID(name, host string) string { return name + "@" + host }

func sqlInstancePath(path string) string {
	return "projects/" + segmentAfter(path, "projects") + "/instances/" + segmentAfter(path, "instances")
}

// admitSQL lets an instance run one operation at a time, and finds users, whose name may be in the query.
func admitSQL(c *call) error {
	if r := c.store.resource(sqlInstancePath(c.path)); r != nil && c.route.writes && r.BusyUntil.After(c.now) {
		return failure(codeAborted, "Operation failed because another operation was already in progress. Try your request after the current operation is complete.").
			withReason("operationInProgress")
	}
	if c.route.Collection.Name != "users" || c.route.Name == "list" || c.route.Name == "insert" {
		return nil
	}
	users, name := sqlInstancePath(c.path)+"/users", cmp.Or(segmentAfter(c.path, "users"), c.query.Get("name"))
	if name == "" {
		return invalid("Invalid request: the user's name is missing.")
	}
	c.path = users + "/" + oneSegment(userID(name, c.parameter("host")))
	for _, user := range c.store.members(users) {
		if c.parameter("host") == "" && c.lookup(c.path) == nil && user.Body["name"] == name {
			c.path = users + "/" + lastSegment(user.path)
		}
	}
	return nil
}

func missingSQL(c *call, path string, denyDeleted bool) error {
	switch {
	case c.lookup(sqlInstancePath(path)) != nil:
		return failure(codeNotFound, "Not Found")
	case denyDeleted && c.store.deleted(sqlInstancePath(path)):
		return failure(codeDenied, "The client is not authorized to make this request.").withReason("notAuthorized")
	}
	return failure(codeNotFound, "The Cloud SQL instance does not exist.").withReason("instanceDoesNotExist")
}

func completeSQLInstance(c *call, body, old object) error {
	name, version := lastSegment(c.path), text(c.body, "settings", "settingsVersion")
	switch {
	case !isLabel(name, 98):
		return invalid("Invalid request: instance name (%s).", plainPath(name))
	case text(body, "settings", "tier") == "":
		return invalid("Invalid request: Missing parameter: settings.tier.").withReason("required")
	case old != nil && (version != "" || c.request.Method == http.MethodPut) && version != text(old, "settings", "settingsVersion"):
		return conditionNotMet("Precondition check failed: settings.settingsVersion is not the current one.").withReason("staleData")
	}
	fill(body, pick(old, "region", "databaseVersion", "state"))
	fill(body, object{"region": "us-central1", "databaseVersion": "MYSQL_8_0"})
	if err := settleTLS(c, body); err != nil {
		return err
	}
	fill(body, sqlInstanceDefaults(c, body))
	body["databaseInstalledVersion"] = body["databaseVersion"]
	assign(body, strconv.Itoa(integer(old, "settings", "settingsVersion")+1), "settings", "settingsVersion")
	for _, network := range children(body, "settings", "ipConfiguration", "authorizedNetworks") {
		fill(network, object{"kind": "sql#aclEntry", "name": ""})
	}
	if master := text(body, "masterInstanceName"); master != "" && !strings.Contains(master, ":") {
		body["masterInstanceName"] = c.project() + ":" + master
	}
	return checkSQLUpdate(c, body, old)
}

func sqlInstanceDefaults(c *call, body object) object {
	name, zone := lastSegment(c.path), cmp.Or(text(body, "settings", "locationPreference", "zone"), text(body, "region")+"-a")
	return object{
		"backendType": "SECOND_GEN", "instanceType": "CLOUD_SQL_INSTANCE", "gceZone": zone, "state": "RUNNABLE",
		"connectionName":             c.project() + ":" + text(body, "region") + ":" + name,
		"ipAddresses":                []any{object{"type": "PRIMARY", "ipAddress": address("34.72", c.path)}},
		"serviceAccountEmailAddress": "p" + c.store.projectNumber(c.project()) + "-" + letters(digest(name), 6) + "@gcp-sa-cloud-sql" + accountDomain,
		"serverCaCert":               object{"kind": "sql#sslCert", "instance": name, "cert": placeholderCertificate},
		"settings": object{
			"kind": "sql#settings", "activationPolicy": "ALWAYS", "availabilityType": "ZONAL", "connectorEnforcement": "NOT_REQUIRED",
			"dataDiskSizeGb": "10", "dataDiskType": "PD_SSD", "deletionProtectionEnabled": false, "edition": "ENTERPRISE",
			"pricingPlan": "PER_USE", "replicationType": "SYNCHRONOUS", "storageAutoResize": true, "storageAutoResizeLimit": "0",
			"authorizedGaeApplications": []any{},
			"locationPreference":        object{"kind": "sql#locationPreference", "zone": zone},
			"ipConfiguration":           object{"authorizedNetworks": []any{}, "ipv4Enabled": true, "requireSsl": false, "sslMode": "ALLOW_UNENCRYPTED_AND_ENCRYPTED"},
			"backupConfiguration": object{
				"kind": "sql#backupConfiguration", "enabled": false, "startTime": "12:00", "transactionLogRetentionDays": number(7),
				"backupRetentionSettings": object{"retainedBackups": number(7), "retentionUnit": "COUNT"},
			},
		},
	}
}

const placeholderCertificate = "-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----\n"

func createAdminUser(c *call, instance object) {
	var name, host string
	switch engineOf(instance) {
	case "POSTGRES":
		name = "postgres"
	case "SQLSERVER":
		name = "sqlserver"
	default:
		if c.body["rootPassword"] == nil {
			return
		}
		name, host = "root", "%"
	}
	c.notePassword(userID(name, host), text(c.body, "rootPassword"))
	c.store.put(c.path+"/users/"+userID(name, host), &record{Implied: true, Body: object{
		"kind": "sql#user", "name": name, "host": host, "instance": instance["name"], "project": c.project(), "etag": newTag(),
	}})
}

func (c *call) notePassword(id, password string) {
	name := id[:strings.LastIndexByte(id, '@')]
	c.store.setNote("password", sqlInstancePath(c.path)+"/users/"+name, password)
}

// passwordOf returns the password that a user was last given.
func passwordOf(records *store, project, instance, user string) string {
	return text(records.section("sqladmin"+googleDomain).note("password", "projects/"+project+"/instances/"+instance+"/users/"+user))
}

// SQLPassword returns the password that a user of a Cloud SQL instance was last given, which no API call does.
func (s *Sandbox) SQLPassword(project, instance, user string) (password string) {
	_ = s.store.transact(func(time.Time) error { // a state file that cannot be read has no password
		password = passwordOf(s.store, project, instance, user)
		return nil
	})
	return password
}

func refuseProtectedInstance(c *call, body object) error {
	if at(body, "settings", "deletionProtectionEnabled") == true {
		return invalid("The instance is protected. Please disable the deletion protection and try again.").withReason("protectedInstanceCannotBeDeleted")
	}
	for _, other := range c.store.bodies(parentPath(c.path)) {
		if other["masterInstanceName"] == c.project()+":"+lastSegment(c.path) {
			return invalid("The requested operation is not valid for a replication master instance.").withReason("invalidOperation")
		}
	}
	return nil
}

// insertCertificate answers with the certificate and a finished operation side by side.
func insertCertificate(c *call) (any, error) {
	c = c.at(c.path + "/" + newDigits(19))
	if _, err := c.create(with(c.body, object{"cert": placeholderCertificate})); err != nil {
		return nil, err
	}
	op := &operation{}
	c.describeSQL(op)
	return object{
		"kind": "sql#sslCertsInsert", "operation": c.start(op),
		"clientCert": object{"certInfo": c.lookup(c.path).Body, "certPrivateKey": "sandbox"},
	}, nil
}
