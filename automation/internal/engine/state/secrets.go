package state

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"
)

// Secrets says how a state's secret values are encrypted.
type Secrets struct {
	// Salt is set for a passphrase. It is "v1:", the salt in base 64, ":" and a word encrypted with the passphrase.
	Salt string `json:"salt,omitempty"`
	// URL and EncryptedKey are set for a secrets provider.
	URL          string `json:"url,omitempty"`
	EncryptedKey string `json:"encryptedkey,omitempty"`
}

// Secrets returns how the state is encrypted. The result is empty until the stack's first run.
func (s *State) Secrets() Secrets {
	var secrets Secrets
	if provider := s.deployment.SecretsProviders; provider != nil {
		_ = json.Unmarshal(provider.State, &secrets) // The CLI reports a provider's state that it cannot use.
	}
	return secrets
}

// MadeWith reports whether the secrets are encrypted with a passphrase. It costs a key derivation.
func (s Secrets) MadeWith(ctx context.Context, passphrase string) bool {
	parts := strings.SplitN(s.Salt, ":", 3)
	if len(parts) != 3 {
		return false
	}
	salt, err := base64.StdEncoding.DecodeString(parts[1])
	if err != nil {
		return false
	}
	_, err = config.NewSymmetricCrypterFromPassphrase(passphrase, salt).DecryptValue(ctx, parts[2])
	return err == nil
}

// Redact strikes secrets out of the providers' errors that Pulumi has stored with failed resources. It reports
// whether it found any.
func (s *State) Redact(redactor *strings.Replacer) bool {
	var found bool
	for _, r := range s.deployment.Resources {
		for i, text := range r.InitErrors {
			redacted := redactor.Replace(text)
			if redacted != text {
				r.InitErrors[i] = redacted
				s.Edited = true
				found = true
			}
		}
	}
	return found
}
