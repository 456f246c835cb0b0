package automation

import (
	"context"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/automation/internal/store"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Caller is who asks for something, with what the audit record says of the request. Every use case takes a
// Caller, and holds it to its role and its limits. The zero Caller may do nothing.
type Caller struct {
	access.Caller
	// RequestID must be unique, and sort by time.
	RequestID string
	// Request says what was asked, such as a method with its path and query.
	Request string
	// Message is what the caller says of the request, for the audit record and the history.
	Message string
}

// Audience is who may ask for something.
type Audience int

// The audiences. What tells of the whole fleet is not for a caller who may see only some clusters.
const (
	Viewers Audience = iota + 1
	FleetViewers
	Planners
	Auditors
	Operators
	Admins
)

// Role is the least role in the audience. An unknown audience has a role that no caller's includes.
func (a Audience) Role() access.Role {
	switch a {
	case Viewers, FleetViewers:
		return access.Viewer
	case Planners:
		return access.Planner
	case Auditors:
		return access.Auditor
	case Operators:
		return access.Operator
	case Admins:
		return access.Admin
	}
	return ""
}

// Admit returns a *Refusal unless the caller is in the audience.
func (a Audience) Admit(caller Caller) error {
	wholeFleet := a == FleetViewers || a == Auditors || a == Admins
	switch {
	case caller.Name == "":
		return lifecycle.Refuse(status.CodeUnauthorized, "the request names no caller")
	case !caller.Role.Includes(a.Role()):
		return lifecycle.Refuse(status.CodeForbidden, "this needs the role %s, and %s has the role %s; ask an admin", a.Role(), caller.Name, caller.Role)
	case wholeFleet && caller.Selective():
		return lifecycle.Refuse(status.CodeForbidden, "this tells of every cluster, and the token is confined to some; use one without labels")
	}
	return nil
}

// authorize admits the caller to a use case that writes. A transaction under the returned context also writes
// the request's audit record, so that the two commit together.
func (c Caller) authorize(ctx context.Context, audience Audience) (context.Context, error) {
	if err := audience.Admit(c); err != nil {
		return nil, err
	}
	return store.Audited(ctx, c.auditRecord()), nil
}

func (c Caller) auditRecord() access.Record {
	return access.Record{ID: c.RequestID, By: c.Name, Request: c.Request, Message: c.Message}
}

// mayUse refuses an option that only an admin may set.
func (c Caller) mayUse(option string) error {
	if Admins.Admit(c) != nil {
		return lifecycle.Refuse(status.CodeForbidden, "%s needs the role admin; leave it out, or ask an admin", option)
	}
	return nil
}
