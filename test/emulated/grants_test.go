//go:build emulated

package emulated

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"sync"

	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/iameval"
)

// grants are the policies that berth permissions printed for every spec that a test's client has
// submitted so far. It is that client's transport.
type grants struct {
	berth *h.Berth

	mu       sync.Mutex
	policies []*grant
	// latest holds each cluster as it was last accepted, for the next patch.
	latest map[string]spec.Cluster
	// refusals holds each denied action with its caller and its resource, once.
	refusals []string
	// edit changes each policy before it takes force. While it is set, a denial does not fail the test.
	edit func(policy string) string
}

// grant is one policy of one role. The role is empty for the server's own credentials.
type grant struct {
	RoleARN string          `json:"roleArn"`
	Policy  json.RawMessage `json:"policy"`
}

// Attach holds a server to the printed policies from now on. The harness calls it.
func (p *proxy) Attach(b *h.Berth) {
	g := &grants{berth: b, latest: map[string]spec.Cluster{}}
	b.HTTP = &http.Client{Transport: g}
	p.locked(func() { p.grants = g })
}

var specRoute = regexp.MustCompile(`^/v1/(?:clusters(?:/([^/]+)(/preview)?)?|orphans/([^/]+)/(retry))$`)

// RoundTrip grants a spec's policies before the server sees it, since its run may start before the
// answer arrives. It takes them back if the server refuses the spec.
func (g *grants) RoundTrip(r *http.Request) (*http.Response, error) {
	route := specRoute.FindStringSubmatch(r.URL.Path)
	if route == nil || r.ContentLength == 0 {
		return http.DefaultTransport.RoundTrip(r)
	}
	cluster, err := g.submitted(r, route[1]+route[3], r.Method == http.MethodPatch || route[4] != "")
	if err != nil {
		return nil, err
	}
	granted, err := printed(r, cluster)
	if err != nil {
		return nil, err
	}
	g.add(granted)
	response, err := http.DefaultTransport.RoundTrip(r)

	g.mu.Lock()
	defer g.mu.Unlock()
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		g.policies = slices.DeleteFunc(g.policies, func(policy *grant) bool { return slices.Contains(granted, policy) })
	} else if route[2] == "" {
		g.latest[cluster.Name] = cluster
	}
	return response, err
}

// submitted is the cluster that a request asks for.
func (g *grants) submitted(r *http.Request, name string, patch bool) (spec.Cluster, error) {
	reader, err := r.GetBody()
	if err != nil {
		return spec.Cluster{}, err
	}
	body, err := io.ReadAll(reader)
	cluster := document.Read(body).Cluster
	if patch {
		g.mu.Lock()
		defer g.mu.Unlock()
		cluster = document.Patch(g.latest[name], body).Cluster
	}
	if name != "" {
		cluster.Name = name
	}
	return cluster, err
}

// printed runs berth permissions. A cluster that the command refuses gets nothing.
func printed(r *http.Request, cluster spec.Cluster) ([]*grant, error) {
	text, err := json.Marshal(cluster)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(r.Context(), h.Binary, "permissions", "-f", "-")
	cmd.Stdin = bytes.NewReader(text)
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() == 1 {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("running berth permissions: %w", err)
	}
	var list struct{ Items []*grant }
	err = json.Unmarshal(out, &list)
	return list.Items, err
}

func (g *grants) add(granted []*grant) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, policy := range granted {
		if g.edit != nil {
			policy.Policy = json.RawMessage(g.edit(string(policy.Policy)))
		}
		same := func(other *grant) bool {
			return other.RoleARN == policy.RoleARN && bytes.Equal(other.Policy, policy.Policy)
		}
		if !slices.ContainsFunc(g.policies, same) {
			g.policies = append(g.policies, policy)
		}
	}
}

// allows judges one request of a role. A denial fails the test, whether or not berth notices it.
func (g *grants) allows(role string, request iameval.Request) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, policy := range slices.Backward(g.policies) {
		if policy.RoleARN != role {
			continue
		}
		allowed, err := iameval.Allows(string(policy.Policy), request)
		if err != nil {
			g.berth.T.Errorf("berth permissions printed a policy that cannot be judged: %v", err)
		}
		if allowed {
			return true
		}
	}
	refusal := fmt.Sprintf("%s on %s for %s", request.Action, request.Resource, principal(role))
	if !slices.Contains(g.refusals, refusal) {
		g.refusals = append(g.refusals, refusal)
		if g.edit == nil {
			g.berth.T.Errorf("the policies of berth permissions lack %s", refusal)
		}
	}
	return false
}

func (g *grants) refused() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.refusals)
}

// withhold sets edit for the specs that are submitted from now on.
func (g *grants) withhold(edit func(policy string) string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.edit = edit
}
