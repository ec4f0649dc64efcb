package sandbox

import (
	"slices"
	"strings"
)

// engineOf returns MYSQL, POSTGRES or SQLSERVER.
func engineOf(instance object) string {
	engine, _, _ := strings.Cut(text(instance, "databaseVersion"), "_")
	return engine
}

// settleTLS keeps sslMode and the older requireSsl a valid pair. A request that has one of them decides the other.
func settleTLS(c *call, body object) error {
	strictest := "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"
	if engineOf(body) == "SQLSERVER" {
		strictest = "ENCRYPTED_ONLY"
	}
	sent := child(c.body, "settings", "ipConfiguration")
	mode, required := text(sent, "sslMode"), sent["requireSsl"]
	hasMode := mode != "" && mode != "SSL_MODE_UNSPECIFIED"
	stored := ensure(body, "settings", "ipConfiguration")
	switch {
	case hasMode && required != nil && required != (mode == strictest):
		return invalid("Invalid request: sslMode value %s and requireSsl value %v are conflicting. It's recommended that you only set sslMode.", mode, required)
	case hasMode:
		stored["requireSsl"] = mode == strictest
	case stored["requireSsl"] == true:
		stored["sslMode"] = strictest
	case stored["sslMode"] == strictest:
		delete(stored, "sslMode")
	}
	return nil
}

func checkSQLUpdate(c *call, body, old object) error {
	if old == nil {
		return nil
	}
	changed := c.route.facts.changes(body, old)
	changesAlso := func(allowed ...string) bool {
		return slices.ContainsFunc(changed, func(path string) bool {
			return !slices.ContainsFunc(allowed, func(outer string) bool { return isWithin(path, outer) })
		})
	}
	switch {
	case engineOf(body) != engineOf(old) || slices.Compare(releaseOf(body), releaseOf(old)) < 0:
		return invalid("Invalid request: %s cannot be upgraded to %s.", old["databaseVersion"], body["databaseVersion"])
	case integer(body, "settings", "dataDiskSizeGb") < integer(old, "settings", "dataDiskSizeGb"):
		return invalid("Invalid request: The disk size cannot decrease. Current size: %s GB.", text(old, "settings", "dataDiskSizeGb"))
	case slices.Contains(changed, "settings.edition") && changesAlso("settings.edition", "settings.tier", "settings.dataCacheConfig"):
		return invalid("Invalid request: the edition can be changed only together with the tier and the data cache.")
	// The sandbox makes up no maintenance version, so the first one that it is given is no upgrade.
	case slices.Contains(changed, "maintenanceVersion") && old["maintenanceVersion"] != nil && body["maintenanceVersion"] != nil && changesAlso("maintenanceVersion"):
		return invalid("Invalid request: Upgrading maintenance version and changing other fields at the same time is not allowed.")
	}
	return nil
}

// releaseOf returns the first two numbers of a version such as MYSQL_8_0_31 or POSTGRES_15.
func releaseOf(instance object) []int {
	parts := append(strings.Split(text(instance, "databaseVersion"), "_"), "", "")
	return []int{integer(parts[1]), integer(parts[2])}
}
