package sensitive

import (
	"strings"
	"testing"
)

func TestPasswordLikeNames(t *testing.T) {
	for want, names := range map[bool]string{
		true: "password rootPasswd PASSPHRASE db_pass db-pass DB_PWD sharedSecret clientSecret JWT_SECRET app-secret privateKey " +
			"private_key privateKeyData apiKey API_KEY secret-key accessKey clientKey rawKey rsaEncryptedKey token Authorization",
		false: "key data keyData apiKeyData publicKey kmsKey api__key secret bypass passwordPolicy tokens userData _key",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsName(name) != want {
				t.Errorf("IsName(%q) is not %v", name, want)
			}
		}
	}
}
