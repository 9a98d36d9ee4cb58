package artifact

import (
	"path"
	"slices"
	"strings"
)

// NamedLikeKey reports whether a file's name is that of a key, of credentials or of an .env.
func NamedLikeKey(name string) bool {
	name = strings.ToLower(name)
	has := func(word string) bool { return strings.Contains(name, word) }
	switch path.Ext(name) {
	case ".example", ".sample", ".template", ".pub":
		return false
	case ".env", ".envrc", ".netrc", ".key", ".pem", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".secret", ".tfstate":
		return true
	case "", ".json", ".yaml", ".yml", ".toml", ".txt":
		words := []string{"keypair", "private-key", "private_key", "privatekey", "credentials", "secret", "service-account", "service_account", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
		stem := strings.TrimSuffix(name, path.Ext(name))
		// In a name such as secrets.js.json or secret-0123456789abcdef, the word is a module's.
		if !strings.Contains(stem, ".js") && cargoHash(name) == "" && slices.ContainsFunc(words, has) {
			return true
		}
		if stem == "key" || strings.HasSuffix(stem, "_key") || strings.HasSuffix(stem, "-key") {
			return true
		}
	}
	return strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || name == ".dev.vars"
}

func looksLikeKey(e *entry) bool {
	if !e.isFile() || !NamedLikeKey(e.Name) {
		return false
	}
	if path.Ext(e.Name) != ".pem" {
		return true
	}
	text := e.text()
	onlyPublic := strings.Contains(text, "BEGIN CERTIFICATE") && !strings.Contains(text, "PRIVATE KEY")
	return !onlyPublic
}
