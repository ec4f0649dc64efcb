package sandbox

import (
	"encoding/base64"
	"hash/crc32"
	"strconv"
	"strings"
)

const maxSecretBytes = 64 << 10

func secretBehaviour() *behaviour {
	return &behaviour{
		admit: resolveVersionAlias,
		missing: func(c *call, path string) error {
			if segmentAfter(path, "versions") != "" && c.lookup(ownerPath(path)) != nil {
				return failure(codeNotFound, "Secret Version [%s] not found.", c.store.withProjectNumber(path))
			}
			return failure(codeNotFound, "Secret [%s] not found.", c.store.withProjectNumber(path))
		},
		exists: func(c *call, path string) error {
			return failure(codeExists, "Secret [%s] already exists.", c.store.withProjectNumber(path))
		},
		kinds: map[string]*kind{"secrets": {id: secretID, complete: completeSecret, maskRequired: true}},
		methods: map[string]handler{
			"secrets.addVersion": addSecretVersion,
			"versions.access":    accessSecretVersion,
			"versions.get":       getStored,
		},
	}
}

// getStored reads a resource that exists only if the sandbox made it.
func getStored(c *call) (any, error) {
	r, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	return c.view(r.Body), nil
}

func secretID(c *call, _ object) (string, error) {
	id := c.query.Get("secretId")
	if id == "" || len(id) > 255 || strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return "", invalid("Secret ID %q must have 1 to 255 letters, digits, hyphens or underscores.", id)
	}
	return id, nil
}

func completeSecret(c *call, body, old object) error {
	if old == nil && body["replication"] == nil && segmentAfter(c.path, "locations") == "" {
		return invalid("Secret.replication must be specified.")
	}
	body["name"] = c.store.withProjectNumber(c.path)
	return nil
}

// resolveVersionAlias turns "latest" or one of the secret's aliases into a version's number.
func resolveVersionAlias(c *call) error {
	alias := segmentAfter(c.path, "versions")
	secret := c.store.resource(ownerPath(c.path))
	if alias == "" || secret == nil {
		return nil
	}
	version := text(secret.Body, "versionAliases", alias)
	if alias == "latest" {
		version = text(secret.Notes, "versions")
	}
	if version != "" {
		c.path = parentPath(c.path) + "/" + version
	}
	return nil
}

func addSecretVersion(c *call) (any, error) {
	secret, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	data, _ := decodeBytes(text(c.body, "payload", "data")) // the schema check has read it already
	if len(data) == 0 || len(data) > maxSecretBytes {
		return nil, invalid("The secret's payload must have between 1 byte and 64 KiB.")
	}
	checksum := strconv.FormatUint(uint64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))), 10)
	if given := text(c.body, "payload", "dataCrc32c"); given != "" && given != checksum {
		return nil, invalid("Checksum mismatch: the payload's data_crc32c does not fit its data.")
	}
	count := integer(secret.Notes, "versions") + 1
	path := c.path + "/versions/" + strconv.Itoa(count)
	version := object{"name": c.store.withProjectNumber(path), "createTime": timestamp(c.now), "state": "ENABLED", "etag": newTag()}
	payload := object{"data": base64.StdEncoding.EncodeToString(data), "dataCrc32c": checksum}
	c.store.edit(c.path, func(r *record) { r.Notes = object{"versions": number(count)} })
	c.store.put(path, &record{Body: version, Notes: payload, Implied: true})
	return version, nil
}

func accessSecretVersion(c *call) (any, error) {
	version, err := c.find(c.path)
	if err != nil {
		return nil, err
	}
	if state := version.Body["state"]; state != "ENABLED" {
		return nil, failure(codePrecondition, "Secret Version [%s] is in %s state.", version.Body["name"], state)
	}
	return object{"name": version.Body["name"], "payload": version.Notes}, nil
}
