package datadir

import (
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/config"

	"github.com/berth-infra/berth/automation/internal/engine"
)

// sealedState is the file of a stack that was made with a passphrase.
func sealedState(t *testing.T, passphrase string) string {
	salt := []byte("8 bytes.")
	word, err := config.NewSymmetricCrypterFromPassphrase(passphrase, salt).EncryptValue(t.Context(), "pulumi")
	if err != nil {
		t.Fatal(err)
	}
	return stateWithSecrets(fmt.Sprintf(`{"type": "passphrase", "state": {"salt": "v1:%s:%s"}}`, base64.StdEncoding.EncodeToString(salt), word))
}

func stateWithSecrets(provider string) string {
	return `{"version": 3, "checkpoint": {"stack": "organization/berth/a", "latest": {"secrets_providers": ` + provider + `}}}`
}

func TestThePassphraseMustBeThatOfTheStacks(t *testing.T) {
	t.Parallel()
	const absent, generated, kms = "(absent)", "(generated)", "awskms://alias/berth"
	const unreachable = "postgres://berth@127.0.0.1:1/state"
	sealed := sealedState(t, "right")
	managed := stateWithSecrets(`{"type": "cloud", "state": {"url": "` + kms + `"}}`)
	for name, tc := range map[string]struct {
		stacks                []string
		file, given, provider string
		state                 string
		// A refusal must leave the file as it was.
		refusal, want string
	}{
		"no stack, no file":           {file: absent, want: generated},
		"no stack, an empty file":     {want: generated},
		"the right file":              {stacks: []string{sealed}, file: "right\n", want: "right"},
		"no file":                     {stacks: []string{sealed}, file: absent, refusal: "is missing or empty, and stack s0 cannot run"},
		"an empty file":               {stacks: []string{sealed}, refusal: "is missing or empty, and stack s0 cannot run"},
		"another file":                {stacks: []string{sealed}, file: "wrong", refusal: "does not hold the passphrase that stack s0 was made with"},
		"a fresh replica":             {stacks: []string{sealed}, file: absent, given: "right", want: "right"},
		"a mistaken fresh replica":    {stacks: []string{sealed}, file: absent, given: "wrong", refusal: "BERTH_PASSPHRASE is not the passphrase that stack s0"},
		"an empty file, and the text": {stacks: []string{sealed}, given: "right", want: "right"},
		"a file against the variable": {file: "right", given: "wrong", refusal: "BERTH_PASSPHRASE is not the passphrase in"},
		"a secrets provider":          {stacks: []string{managed, "{"}, file: absent, provider: kms, want: generated},
		"a provider and older stacks": {stacks: []string{managed, sealed}, file: absent, provider: kms, refusal: "stack s1 cannot run"},
		"only a torn stack":           {stacks: []string{sealed[:40]}, file: absent, refusal: "stack s0 cannot run"},
		"a torn stack, and a file":    {stacks: []string{sealed[:40]}, file: "right", want: "right"},
		"someone else's stack first":  {stacks: []string{sealedState(t, "theirs"), sealed}, file: "right", want: "right"},
		"stacks of an empty file":     {stacks: []string{sealedState(t, "")}, want: ""},
		"no backend, no file":         {state: unreachable, file: absent, refusal: "--state must be read before it gets one"},
		"no backend, a file":          {state: unreachable, file: "right", want: "right"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := Dir{Path: t.TempDir(), Mode: RealCloud, Redactor: strings.NewReplacer(), Passphrase: tc.given, SecretsProvider: tc.provider, StateURL: tc.state, Log: slog.New(slog.DiscardHandler)}
			stacks := c.file("state/.pulumi/stacks/berth")
			err := os.MkdirAll(stacks, 0o700)
			for i, text := range tc.stacks {
				err = errors.Join(err, os.WriteFile(filepath.Join(stacks, fmt.Sprintf("s%d.json", i)), []byte(text), 0o600))
			}
			if tc.file != absent {
				err = errors.Join(err, os.WriteFile(c.file("passphrase"), []byte(tc.file), 0o600))
			}
			if err != nil {
				t.Fatal(err)
			}

			err = c.Prepare(&engine.Engine{})
			want := tc.want
			if tc.refusal != "" {
				want = tc.file
			}
			if (err == nil) != (tc.refusal == "") || err != nil && !strings.Contains(err.Error(), tc.refusal) {
				t.Errorf("want the refusal %q, have %v", tc.refusal, err)
			}
			data, err := os.ReadFile(c.file("passphrase"))
			got := strings.TrimSpace(string(data))
			if err != nil {
				got = absent
			} else if len(got) > 50 {
				got = generated
			}
			if got != want {
				t.Errorf("the file holds %q, want %q", got, want)
			}
		})
	}
}
