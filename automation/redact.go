package automation

import (
	"cmp"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// shortestSecret keeps a setting such as "true" from being struck out of every message.
const shortestSecret = 8

var (
	secretName = regexp.MustCompile(`SECRET|TOKEN|PASSWORD|PASSPHRASE|_KEY$`)
	notSecret  = regexp.MustCompile(`_(FILE|PATH|URL|PROVIDER)$`)
)

// redactor strikes out the secrets that the server was given, in case a cloud, a provider or a driver
// repeats a secret in an error.
func (c Config) redactor() *strings.Replacer {
	secrets := []string{c.Passphrase}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); secretName.MatchString(name) && !notSecret.MatchString(name) {
			secrets = append(secrets, strings.TrimSpace(value))
		}
	}
	for _, location := range []string{c.Database, c.StateURL} {
		if parsed, err := url.Parse(location); err == nil {
			password, _ := parsed.User.Password()
			_, escaped, _ := strings.Cut(parsed.User.String(), ":")
			secrets = append(secrets, password, escaped, parsed.Query().Get("password"))
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[redacted]", url.QueryEscape(secret), "[redacted]")
		}
	}
	return strings.NewReplacer(pairs...)
}

// Redact returns a slog.HandlerOptions.ReplaceAttr that keeps the config's and the environment's secrets out of a log.
func (c Config) Redact() func([]string, slog.Attr) slog.Attr {
	redactor := c.redactor()
	return func(_ []string, attr slog.Attr) slog.Attr {
		if _, isError := attr.Value.Any().(error); isError || attr.Value.Kind() == slog.KindString {
			attr.Value = slog.StringValue(redactor.Replace(attr.Value.String()))
		}
		return attr
	}
}
