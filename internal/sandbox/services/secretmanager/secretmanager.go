// Package secretmanager emulates secrets and their versions.
package secretmanager

import (
	"encoding/base64"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/dm-gateway/gateway/internal/sandbox/api"
	"github.com/dm-gateway/gateway/internal/sandbox/apierr"
	"github.com/dm-gateway/gateway/internal/sandbox/fake"
	"github.com/dm-gateway/gateway/internal/sandbox/fields"
	"github.com/dm-gateway/gateway/internal/sandbox/generic"
	"github.com/dm-gateway/gateway/internal/sandbox/obj"
	"github.com/dm-gateway/gateway/internal/sandbox/respath"
	"github.com/dm-gateway/gateway/internal/sandbox/store"
)

const maxSecretBytes = 64 << 10

// Behaviour is that of Secret Manager.
func Behaviour() *api.Behaviour {
	return &api.Behaviour{
		Admit: resolveVersionAlias,
		Missing: func(c *api.Call, path string) error {
			if respath.After(path, "versions") != "" && c.Lookup(respath.Owner(path)) != nil {
				return apierr.New(apierr.NotFound, "Secret Version [%s] not found.", c.Store.WithProjectNumber(path))
			}
			return apierr.New(apierr.NotFound, "Secret [%s] not found.", c.Store.WithProjectNumber(path))
		},
		Exists: func(c *api.Call, path string) error {
			return apierr.New(apierr.Exists, "Secret [%s] already exists.", c.Store.WithProjectNumber(path))
		},
		Kinds: map[string]*api.Kind{"secrets": {ID: secretID, Complete: completeSecret, MaskRequired: true}},
		Methods: map[string]api.Handler{
			"secrets.addVersion": addSecretVersion,
			"versions.access":    accessSecretVersion,
			"versions.get":       generic.GetStored,
		},
	}
}

func secretID(c *api.Call, _ obj.Map) (string, error) {
	id := c.Query.Get("secretId")
	if id == "" || len(id) > 255 || strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return "", apierr.Invalid("Secret ID %q must have 1 to 255 letters, digits, hyphens or underscores.", id)
	}
	return id, nil
}

func completeSecret(c *api.Call, body, old obj.Map) error {
	if old == nil && body["replication"] == nil && c.Location() == "" {
		return apierr.Invalid("Secret.replication must be specified.")
	}
	body["name"] = c.Store.WithProjectNumber(c.Path)
	return nil
}

// resolveVersionAlias turns "latest" or one of the secret's aliases into a version's number.
func resolveVersionAlias(c *api.Call) error {
	alias := respath.After(c.Path, "versions")
	secret := c.Store.Resource(respath.Owner(c.Path))
	if alias == "" || secret == nil {
		return nil
	}
	version := obj.Text(secret.Body, "versionAliases", alias)
	if alias == "latest" {
		version = obj.Text(secret.Notes, "versions")
	}
	if version != "" {
		c.Path = respath.Parent(c.Path) + "/" + version
	}
	return nil
}

func addSecretVersion(c *api.Call) (any, error) {
	secret, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	data, _ := fields.DecodeBytes(obj.Text(c.Body, "payload", "data")) // the schema check has read it already
	if len(data) == 0 || len(data) > maxSecretBytes {
		return nil, apierr.Invalid("The secret's payload must have between 1 byte and 64 KiB.")
	}
	checksum := strconv.FormatUint(uint64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))), 10)
	if given := obj.Text(c.Body, "payload", "dataCrc32c"); given != "" && given != checksum {
		return nil, apierr.Invalid("Checksum mismatch: the payload's data_crc32c does not fit its data.")
	}
	count := obj.Int(secret.Notes, "versions") + 1
	path := c.Path + "/versions/" + strconv.Itoa(count)
	version := obj.Map{"name": c.Store.WithProjectNumber(path), "createTime": fake.Timestamp(c.Now), "state": "ENABLED", "etag": fake.NewTag()}
	payload := obj.Map{"data": base64.StdEncoding.EncodeToString(data), "dataCrc32c": checksum}
	c.Store.Edit(c.Path, func(r *store.Record) { r.Notes = obj.Map{"versions": obj.Number(count)} })
	c.Store.Put(path, &store.Record{Body: version, Notes: payload, Implied: true})
	return version, nil
}

func accessSecretVersion(c *api.Call) (any, error) {
	version, err := c.Find(c.Path)
	if err != nil {
		return nil, err
	}
	if state := version.Body["state"]; state != "ENABLED" {
		return nil, apierr.New(apierr.Precondition, "Secret Version [%s] is in %s state.", version.Body["name"], state)
	}
	return obj.Map{"name": version.Body["name"], "payload": version.Notes}, nil
}
