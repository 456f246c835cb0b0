package automation

import (
	"context"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

type callerKey struct{}

// As returns a context under which a Service holds one request to a caller's limits, and records what it
// changes under id, which must be unique and sort by time. Roles are for the one who calls to check. Without
// As, a Service acts for the admin and keeps no audit record.
func As(ctx context.Context, caller access.Caller, id, request string) context.Context {
	return context.WithValue(store.Audited(ctx, access.Record{ID: id, By: caller.Name, Request: request}), callerKey{}, caller)
}

// CallerOf is who a Service acts for under a context.
func CallerOf(ctx context.Context) access.Caller {
	if caller, ok := ctx.Value(callerKey{}).(access.Caller); ok {
		return caller
	}
	return access.Caller{Name: "admin", Grant: access.Grant{Role: access.Admin}}
}

func by(ctx context.Context) string { return CallerOf(ctx).Name }

// hidden reports whether a record is of a cluster that does not exist for the caller.
func hidden(ctx context.Context, c *lifecycle.Cluster) bool {
	return c.UID != "" && !CallerOf(ctx).Sees(c.Labels)
}

// selector is the caller's labels, as the store takes them.
func selector(ctx context.Context) (labels [][2]string) {
	for key, value := range CallerOf(ctx).Labels {
		labels = append(labels, [2]string{key, value})
	}
	return labels
}

// reach refuses to act on a cluster in an account that is not the caller's.
func reach(ctx context.Context, c *lifecycle.Cluster) error {
	if !CallerOf(ctx).Reaches(c.Subject()) {
		return lifecycle.Refuse(status.CodeForbidden, "%s is in an account or subscription that this token may not act in", lifecycle.Subject(c.Name))
	}
	return nil
}

// confine refuses a valid document that names what the caller may not.
func confine(ctx context.Context, doc spec.Document) error {
	if len(doc.Check()) > 0 {
		return nil // It will be refused for its faults.
	}
	faults := doc.Check(CallerOf(ctx).Oversteps(doc.Cluster)...)
	if len(faults) == 0 {
		return nil
	}
	return &Refusal{Code: status.CodeForbidden, Message: faults.Error(), Faults: faults}
}

func nameTaken(name string) error {
	return lifecycle.Refuse(status.CodeForbidden, "the name %q is not available to this token; use another", name)
}
