package harness

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-infra/berth/components/plan/tags"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
)

// Resource is something in a cloud, with Pulumi's names for its properties.
type Resource = sandbox.Resource

// Properties are a resource's values.
type Properties = sandbox.Properties

// Cloud is what scenarios need of the cloud beneath a server, apart from berth.
type Cloud interface {
	// Flags and Env point a server at the cloud.
	Flags() []string
	Env() []string
	// List reads everything that any scenario can make, in every account.
	List() Resources
	// Add makes a resource as if someone else had, and Remove takes one away.
	Add(r Resource) Resource
	Remove(r Resource)
	// Set changes a tag, given as tags.KEY, or a role's assumeRolePolicy.
	Set(r Resource, property, value string)
	// Untag removes a tag.
	Untag(r Resource, key string)
	// Deny makes a role impossible to assume, until Heal.
	Deny(roleARN string)
	// HangCreate lets the next create of a type take effect, and never answers it. Hung counts those so far.
	HangCreate(typ string)
	Hung() int
	// DenyWrites refuses berth's writes of one sort to a type for lack of permission, until Heal. op is Create,
	// Update or Delete.
	DenyWrites(op, typ string)
	// DenySearch refuses to list a kind of IAM's of which the clusters have none, until Heal. Only the survey does that.
	DenySearch(typ string)
	// DelayWrite makes the next such write wait for WriteDelay before it takes effect.
	DelayWrite(op, typ string)
	// HangWrite lets the next such write take effect, and never answers it.
	HangWrite(op, typ string)
	// Struck reports whether a write has met DenyWrites, DelayWrite or HangWrite since the last Heal.
	Struck() bool
	Heal()
}

// The sorts of write. A call that changes tags is an update.
const (
	Create = sandbox.OpCreate
	Update = sandbox.OpUpdate
	Delete = sandbox.OpDelete
)

// WriteDelay is how long DelayWrite holds a write back.
const WriteDelay = 2 * time.Second

// NewCloud makes an empty cloud for a server with a data directory.
type NewCloud func(t *testing.T, dataDir string) Cloud

// Resources is a list that can be narrowed.
type Resources []Resource

// Where keeps the resources that match.
func (list Resources) Where(match func(Resource) bool) Resources {
	return slices.DeleteFunc(slices.Clone(list), func(r Resource) bool { return !match(r) })
}

// Of keeps the resources of a type.
func (list Resources) Of(typ string) Resources {
	return list.Where(func(r Resource) bool { return r.Type == typ })
}

// With keeps the resources that have a value at a dotted path.
func (list Resources) With(path, value string) Resources {
	return list.Where(func(r Resource) bool { return slices.Contains(r.Properties.Texts(path), value) })
}

// Marked keeps the resources that carry berth's ownership tags.
func (list Resources) Marked() Resources {
	return list.Where(func(r Resource) bool { return r.Properties.Tags()[tags.KeyUID] != "" })
}

// Named returns the one resource with a logical name.
func (list Resources) Named(t testing.TB, name string) Resource {
	t.Helper()
	return list.With("tags."+tags.KeyResource, name).One(t)
}

// One fails the test unless there is exactly one.
func (list Resources) One(t testing.TB) Resource {
	t.Helper()
	if len(list) != 1 {
		t.Fatalf("want one resource, have %d: %v", len(list), list.IDs())
	}
	return list[0]
}

// IDs are sorted.
func (list Resources) IDs() []string {
	ids := make([]string, len(list))
	for i, r := range list {
		ids[i] = r.ID
	}
	slices.Sort(ids)
	return ids
}

// Counts says how many there are of each type.
func (list Resources) Counts() map[string]int {
	counts := map[string]int{}
	for _, r := range list {
		counts[r.Type]++
	}
	return counts
}

// Sandbox is the sandbox as a Cloud, with its own extras.
type Sandbox struct {
	*sandbox.Cloud
	t          *testing.T
	flags, env []string
	hanging    map[string]int
	// armed is how many strikes the faults since the last Heal were given in all.
	armed int
}

// NewSandbox is a NewCloud that leaves the server its default secrets provider, the passphrase.
func NewSandbox(t *testing.T, dataDir string) Cloud { return openSandbox(t, dataDir) }

func openSandbox(t *testing.T, dataDir string) *Sandbox {
	cloud := Must(sandbox.Open(t.Context(), filepath.Join(dataDir, "sandbox"), sims.All()))(t)
	t.Cleanup(func() { OK(t, cloud.Close()) })
	return &Sandbox{Cloud: cloud, t: t, flags: []string{"--sandbox"}, hanging: map[string]int{}}
}

// Flags implements Cloud.
func (s *Sandbox) Flags() []string { return s.flags }

// Env implements Cloud.
func (s *Sandbox) Env() []string { return s.env }

// List implements Cloud.
func (s *Sandbox) List() Resources { return Must(s.Cloud.List(s.t.Context()))(s.t) }

// Add implements Cloud.
func (s *Sandbox) Add(r Resource) Resource {
	s.t.Helper()
	return Must(s.Cloud.Add(s.t.Context(), r))(s.t)
}

// handle names a resource to the sandbox. In IAM that takes the ARN, since a role and its instance profile share an ID.
func handle(r Resource) string {
	if arn := r.Properties.Text("arn"); arn != "" && strings.HasPrefix(r.Type, "aws:iam/") {
		return arn
	}
	return r.ID
}

// Remove implements Cloud.
func (s *Sandbox) Remove(r Resource) { OK(s.t, s.Cloud.Remove(s.t.Context(), handle(r))) }

// Set implements Cloud.
func (s *Sandbox) Set(r Resource, property, value string) { s.Put(r, property, value) }

// Put is Set for any property and any value. nil removes the property.
func (s *Sandbox) Put(r Resource, property string, value any) {
	OK(s.t, s.Cloud.Set(s.t.Context(), handle(r), map[string]any{property: value}))
}

// Untag implements Cloud.
func (s *Sandbox) Untag(r Resource, key string) {
	OK(s.t, s.Cloud.Set(s.t.Context(), handle(r), map[string]any{"tags." + key: nil}))
}

// Deny implements Cloud.
func (s *Sandbox) Deny(roleARN string) {
	s.Fault(sandbox.Fault{Op: sandbox.OpAssume, ID: roleARN, Error: "AccessDenied"})
}

// HangCreate implements Cloud.
func (s *Sandbox) HangCreate(typ string) {
	s.hanging[typ] = len(s.Writes(sandbox.OpCreate, typ))
	s.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: typ, Hang: true, Times: 1})
}

// Hung implements Cloud.
func (s *Sandbox) Hung() (count int) {
	for typ, before := range s.hanging {
		count += min(len(s.Writes(sandbox.OpCreate, typ))-before, 1)
	}
	return count
}

// DenyWrites implements Cloud.
func (s *Sandbox) DenyWrites(op, typ string) {
	// A fault with a count shows how often it has struck.
	s.Fault(sandbox.Fault{Op: op, Type: typ, Error: DenialCode(typ), Times: math.MaxInt16})
}

// DenySearch implements Cloud.
func (s *Sandbox) DenySearch(typ string) {
	s.Fault(sandbox.Fault{Op: sandbox.OpRead, Type: typ, Error: DenialCode(typ)})
}

// DenialCode is the error code with which the service of a type refuses a caller who lacks a permission.
func DenialCode(typ string) string {
	switch {
	case strings.HasPrefix(typ, "azure-native:"):
		return "AuthorizationFailed"
	case strings.HasPrefix(typ, "berth-ibm:"):
		return "not_authorized"
	case strings.HasPrefix(typ, "aws:ec2"):
		return "UnauthorizedOperation"
	case strings.HasPrefix(typ, "aws:eks/"):
		return "AccessDeniedException"
	}
	return "AccessDenied"
}

// DelayWrite implements Cloud.
func (s *Sandbox) DelayWrite(op, typ string) {
	s.Fault(sandbox.Fault{Op: op, Type: typ, Delay: WriteDelay, Times: 1})
}

// HangWrite implements Cloud.
func (s *Sandbox) HangWrite(op, typ string) {
	s.Fault(sandbox.Fault{Op: op, Type: typ, Hang: true, Times: 1})
}

// Struck implements Cloud.
func (s *Sandbox) Struck() bool {
	left := 0
	for _, fault := range Must(s.Faults(s.t.Context()))(s.t) {
		left += fault.Times
	}
	return left < s.armed
}

// Heal implements Cloud.
func (s *Sandbox) Heal() {
	OK(s.t, s.ClearFaults(s.t.Context()))
	s.armed = 0
}

// Fault arms a fault.
func (s *Sandbox) Fault(f sandbox.Fault) {
	OK(s.t, s.AddFault(s.t.Context(), f))
	s.armed += f.Times
}

// Writes are the calls so far of one kind and type. An empty value matches any.
func (s *Sandbox) Writes(op, typ string) []sandbox.Call {
	return slices.DeleteFunc(Must(s.Calls(s.t.Context()))(s.t), func(c sandbox.Call) bool { return op != "" && c.Op != op || typ != "" && c.Type != typ })
}
