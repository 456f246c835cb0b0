package engine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// stackSettings is the file Pulumi.STACK.yaml. It is written as JSON, which is valid YAML.
type stackSettings struct {
	Salt         string      `json:"encryptionsalt,omitempty"`
	Provider     string      `json:"secretsprovider,omitempty"`
	EncryptedKey string      `json:"encryptedkey,omitempty"`
	Config       stackConfig `json:"config"`
}

type stackConfig struct {
	NoDefaults []string `json:"pulumi:disable-default-providers"`
	Resolved   string   `json:"berth:resolved,omitempty"`
	Managed    string   `json:"berth:managed,omitempty"`
	Spec       string   `json:"berth:spec,omitempty"`
}

// writeSettings makes the project's and the stack's files anew from the job, so that no run depends on a
// directory that an earlier run left.
func writeSettings(dir string, j *job) error {
	settings := stackSettings{
		Salt:         j.Secrets.Salt,
		Provider:     j.Secrets.URL,
		EncryptedKey: j.Secrets.EncryptedKey,
		Config:       stackConfig{NoDefaults: []string{"*"}, Managed: j.managed, Spec: j.spec},
	}
	if j.Resolved != nil {
		// The stack's history keeps its config, and has no use for what others wrote.
		stored := *j.Resolved
		stored.Existing = nil
		resolved, err := json.Marshal(stored)
		if err != nil {
			return fmt.Errorf("encoding the resolved spec: %w", err)
		}
		settings.Config.Resolved = string(resolved)
	}
	data, err := json.Marshal(settings)
	if err != nil {
		return fmt.Errorf("encoding the stack's settings: %w", err)
	}
	project := "name: " + Project + "\nruntime: go\n"
	if j.managed != "" {
		project = "name: " + Project + "\nruntime: {name: go, options: {binary: ./" + programFile + "}}\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte(project), 0o600); err != nil {
		return fmt.Errorf("writing the project's settings: %w", err)
	}
	if err := os.WriteFile(filepath.Join(dir, "Pulumi."+j.Stack+".yaml"), data, 0o600); err != nil {
		return fmt.Errorf("writing the stack's settings: %w", err)
	}
	return nil
}
