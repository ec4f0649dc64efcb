package small

import (
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
)

// Redis gives an instance its address, and upgrades it only to a newer version.
func Redis() *api.Behaviour {
	instances := generic.Defaults(func(c *api.Call, _ obj.Map) obj.Map {
		return obj.Map{"host": fake.Address("10.0", c.Path), "port": obj.Number(6379), "redisVersion": "REDIS_7_0"}
	})
	instances.MaskRequired = true
	return &api.Behaviour{
		Kinds:   map[string]*api.Kind{"instances": instances},
		Methods: map[string]api.Handler{"instances.upgrade": generic.Editing(upgradeRedis)},
	}
}

func upgradeRedis(c *api.Call, instance obj.Map) error {
	version := obj.Text(c.Body, "redisVersion")
	if !strings.HasPrefix(version, "REDIS_") || version <= obj.Text(instance, "redisVersion") {
		return apierr.Invalid("Cannot upgrade from %s to %q: the version must be a newer one.", instance["redisVersion"], version)
	}
	instance["redisVersion"] = version
	return nil
}
