package sqladmin

import (
	"slices"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// engineOf returns MYSQL, POSTGRES or SQLSERVER.
func engineOf(instance obj.Map) string {
	engine, _, _ := strings.Cut(obj.Text(instance, "databaseVersion"), "_")
	return engine
}

// settleTLS keeps sslMode and the older requireSsl a valid pair. A request that has one of them decides the other.
func settleTLS(c *api.Call, body obj.Map) error {
	strictest := "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"
	if engineOf(body) == "SQLSERVER" {
		strictest = "ENCRYPTED_ONLY"
	}
	sent := obj.Child(c.Body, "settings", "ipConfiguration")
	mode, required := obj.Text(sent, "sslMode"), sent["requireSsl"]
	hasMode := mode != "" && mode != "SSL_MODE_UNSPECIFIED"
	stored := obj.Ensure(body, "settings", "ipConfiguration")
	switch {
	case hasMode && required != nil && required != (mode == strictest):
		return apierr.Invalid("Invalid request: sslMode value %s and requireSsl value %v are conflicting. It's recommended that you only set sslMode.", mode, required)
	case hasMode:
		stored["requireSsl"] = mode == strictest
	case stored["requireSsl"] == true:
		stored["sslMode"] = strictest
	case stored["sslMode"] == strictest:
		delete(stored, "sslMode")
	}
	return nil
}

func checkSQLUpdate(c *api.Call, body, old obj.Map) error {
	if old == nil {
		return nil
	}
	changed := c.Route.Facts.Changes(body, old)
	changesAlso := func(allowed ...string) bool {
		return slices.ContainsFunc(changed, func(path string) bool {
			return !slices.ContainsFunc(allowed, func(outer string) bool { return fields.IsWithin(path, outer) })
		})
	}
	switch {
	case engineOf(body) != engineOf(old) || slices.Compare(releaseOf(body), releaseOf(old)) < 0:
		return apierr.Invalid("Invalid request: %s cannot be upgraded to %s.", old["databaseVersion"], body["databaseVersion"])
	case obj.Int(body, "settings", "dataDiskSizeGb") < obj.Int(old, "settings", "dataDiskSizeGb"):
		return apierr.Invalid("Invalid request: The disk size cannot decrease. Current size: %s GB.", obj.Text(old, "settings", "dataDiskSizeGb"))
	case slices.Contains(changed, "settings.edition") && changesAlso("settings.edition", "settings.tier", "settings.dataCacheConfig"):
		return apierr.Invalid("Invalid request: the edition can be changed only together with the tier and the data cache.")
	// The sandbox makes up no maintenance version, so the first one that it is given is no upgrade.
	case slices.Contains(changed, "maintenanceVersion") && old["maintenanceVersion"] != nil && body["maintenanceVersion"] != nil && changesAlso("maintenanceVersion"):
		return apierr.Invalid("Invalid request: Upgrading maintenance version and changing other fields at the same time is not allowed.")
	}
	return nil
}

// releaseOf returns the first two numbers of a version such as MYSQL_8_0_31 or POSTGRES_15.
func releaseOf(instance obj.Map) []int {
	parts := append(strings.Split(obj.Text(instance, "databaseVersion"), "_"), "", "")
	return []int{obj.Int(parts[1]), obj.Int(parts[2])}
}
