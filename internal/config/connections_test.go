package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-scheduler/headroom/internal/config"
)

func TestMistakesInConnectionsAreRefusedWithoutTheSecret(t *testing.T) {
	for text, remedy := range map[string]string{
		"temporal: {cert_file: /c.pem}":                "set temporal.key_file too",
		"temporal: {api_key_file: hunter2}":            "put the secret in a file",
		"redis: {password_file: hunter2}":              "put the secret in a file",
		"redis: {password: hunter2}":                   "unknown key",
		"redis: {url: 'redis://:hunter2/@host'}":       "not a Redis URL",
		"redis: {sentinel: {master: cache}}":           "set redis.sentinel.addresses too",
		"yarn: {kerberos: {principal: headroom}}":      "set yarn.kerberos.keytab too",
		"yarn: {kerberos: {nodemanagers: 'a-*, b-*'}}": "write a list",
		"yarn: {nodemanager: 'https://a:hunter2@nm'}":  "without a user or password",
	} {
		_, err := config.Parse("headroom.yaml", []byte(text))
		if err == nil || !strings.Contains(err.Error(), remedy) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", text, err, remedy)
		}
	}
}

func TestASecretIsItsFileWithoutTheLineEnding(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	for _, c := range [][2]string{
		{" a b ", " a b "}, {"a\n", "a"}, {"\uFEFFa\r\n\r\n", "a"}, {"\xff\xfea\x00\r\x00\n\x00", "a"}, {"", ""}, {"\n", ""}, {"a\nb", ""}, {strings.Repeat("a", 1<<20), ""},
	} {
		text, want := c[0], c[1]
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := config.SecretFile(file).Read(); got != want || (err != nil) != (want == "") {
			t.Errorf("%.20q gave %.20q, %v", text, got, err)
		}
	}
	if _, err := (config.TLS{CAFile: file}).Load("yarn"); err == nil || !strings.Contains(err.Error(), "no certificate in PEM") {
		t.Errorf("as an authority it gave %v", err)
	}
}
