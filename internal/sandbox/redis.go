package sandbox

import (
	"strings"
)

func redisBehaviour() *behaviour {
	instances := defaults(func(c *call, _ object) object {
		return object{"host": address("10.0", c.path), "port": number(6379), "redisVersion": "REDIS_7_0"}
	})
	instances.maskRequired = true
	return &behaviour{
		kinds:   map[string]*kind{"instances": instances},
		methods: map[string]handler{"instances.upgrade": editing(upgradeRedis)},
	}
}

func upgradeRedis(c *call, instance object) error {
	version := text(c.body, "redisVersion")
	if !strings.HasPrefix(version, "REDIS_") || version <= text(instance, "redisVersion") {
		return invalid("Cannot upgrade from %s to %q: the version must be a newer one.", instance["redisVersion"], version)
	}
	instance["redisVersion"] = version
	return nil
}
