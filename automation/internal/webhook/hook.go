// Package webhook posts the fleet's events to the addresses in the server's own file. Each webhook gets its events in
// order and at least once, from a place that the database keeps.
package webhook

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// entry is one item of the file.
type entry struct {
	URL      string                  `json:"url"`
	Secret   string                  `json:"secret,omitempty"`
	Format   string                  `json:"format,omitempty" enum:"json,slack"`
	Selector string                  `json:"selector,omitempty"`
	Events   []status.FleetEventType `json:"events,omitempty" minItems:"1"`
}

const (
	formatJSON  = "json"
	formatSlack = "slack"
)

// troubles are the events of a webhook that names none.
var troubles = []status.FleetEventType{
	status.ClusterFailed, status.ClusterStalled, status.ClusterDrifted, status.ClusterOrphaned, status.RolloutPaused, status.RolloutFailed,
}

// Hook is one receiver.
type Hook struct {
	entry
	// name is the key of its place in the database. title is what the log calls it, since the address may be a secret.
	name, title  string
	requirements labels.Requirements
	// signer is nil for Slack without a secret.
	signer *standardwebhooks.Webhook
}

// Load reads the file of webhooks. No error repeats an address or a secret.
func Load(path string) ([]Hook, error) {
	data, err := os.ReadFile(path) //nolint:gosec // The operator named it.
	if err != nil {
		return nil, fmt.Errorf("reading --webhooks: %w", err)
	}
	var entries []entry
	faults := document.Decode(data, &entries)
	hooks := make([]Hook, len(entries))
	uses := map[string]int{}
	for i, e := range entries {
		uses[e.URL]++
		hooks[i] = Hook{entry: e, name: fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, uses[e.URL], " ", e.URL)))}
		if at := fmt.Sprintf("[%d]", i); !faults.Under(at) {
			faults = append(faults, hooks[i].prepare(at)...)
		}
	}
	if len(faults) > 0 {
		return nil, fmt.Errorf("--webhooks %s:\n%w", path, faults)
	}
	return hooks, nil
}

// prepare checks the entry, and fills in the rest. at is the entry's path in the file.
func (h *Hook) prepare(at string) (faults spec.Faults) {
	address, err := url.Parse(h.URL)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" {
		faults.Add(at+".url", "is not an address; give one that begins with https://")
	} else {
		h.title = at + " at " + address.Host
	}
	h.Format = cmp.Or(h.Format, formatJSON)
	if h.Format != formatJSON && h.Format != formatSlack {
		faults.Add(at+".format", "is %q; use json or slack", h.Format)
	}
	if h.Secret != "" || h.Format != formatSlack {
		h.signer, err = standardwebhooks.NewWebhook(strings.TrimSpace(h.Secret))
		if err != nil {
			faults.Add(at+".secret", "must be whsec_ and then base64; make one with: echo whsec_$(openssl rand -base64 32)")
		}
	}
	h.requirements, err = labels.ParseToRequirements(h.Selector)
	if err != nil {
		faults.Add(at+".selector", "cannot be read: %v; write a Kubernetes selector such as env=prod", err)
	}
	field, _ := reflect.TypeFor[status.FleetEvent]().FieldByName("Type")
	known := strings.Split(field.Tag.Get("enum"), ",")
	for _, typ := range h.Events {
		if !slices.Contains(known, string(typ)) {
			faults.Add(at+".events", "has %q; use some of %s", typ, strings.Join(known, ", "))
		}
	}
	if h.Events == nil {
		h.Events = troubles
	}
	return faults
}

// wants reports whether the webhook is for an event. A rollout's clusters may have any label that it does not fix.
func (h *Hook) wants(event status.FleetEvent) bool {
	have := labels.Set(event.Labels)
	return slices.Contains(h.Events, event.Type) && !slices.ContainsFunc(h.requirements, func(r labels.Requirement) bool {
		return !r.Matches(have) && (event.Cluster != "" || have.Has(r.Key()))
	})
}
