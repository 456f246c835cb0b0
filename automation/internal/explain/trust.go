package explain

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/berth-infra/berth/components/plan/arm"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Trust lists whom a resolved spec lets in, with what the cloud lets in beyond that. r may be nil.
func Trust(r *spec.Resolved, drift []status.Drift) status.Trust {
	trust := status.Trust{Roles: []status.TrustedRole{}, Links: []status.TrustedLink{}}
	if r == nil {
		return trust
	}
	for _, s := range r.Services {
		link := status.TrustedLink{Name: s.Name, Port: s.Port, EndpointAccount: r.Access.For(spec.ForEndpoints).Account, Principals: s.Principals, CIDRs: s.IngressCIDRs}
		link.Principals = slices.Concat(link.Principals, added(drift, cloud.LinkName(s.Name).Service(), status.PathTrusts))
		if s.ServiceName == "" {
			link.ServiceAccount = r.Access.For(spec.ForServices).Account
		}
		trust.Links = append(trust.Links, link)
	}
	if id := r.Identity; id != nil {
		trust.IssuerURL, trust.PermissionsBoundary = id.Tokens.IssuerURL, id.Boundary
		trust.Thumbprints = id.Thumbprints
		for _, issuer := range id.Additional {
			trust.AdditionalIssuers = append(trust.AdditionalIssuers, issuer.URL)
		}
	}
	for _, role := range Roles(r) {
		trust.Roles = append(trust.Roles, role.trusted(drift))
	}
	trust.Drift = slices.DeleteFunc(slices.Clone(drift), func(d status.Drift) bool { return !BearsOnAccess(d) })
	return trust
}

// WithUnfinished adds to a trust the roles and the links that some unfinished changes have otherwise.
func WithUnfinished(trust status.Trust, unfinished []*spec.Resolved, drift []status.Drift) status.Trust {
	for _, r := range unfinished {
		begun := Trust(r, drift)
		trust.UnfinishedRoles = append(trust.UnfinishedRoles, beyond(begun.Roles, slices.Concat(trust.Roles, trust.UnfinishedRoles))...)
		trust.UnfinishedLinks = append(trust.UnfinishedLinks, beyond(begun.Links, slices.Concat(trust.Links, trust.UnfinishedLinks))...)
		trust.Drift = begun.Drift
	}
	return trust
}

func beyond[T any](items, known []T) []T {
	return slices.DeleteFunc(items, func(item T) bool {
		return slices.ContainsFunc(known, func(other T) bool { return reflect.DeepEqual(item, other) })
	})
}

// changed lists the properties of a resource that have drifted, other than tags.
func changed(drift []status.Drift, name string) (paths []string) {
	for _, d := range drift {
		for _, p := range d.Properties {
			if d.Kind == status.DriftChanged && d.Name == name && !p.IsTag() {
				paths = append(paths, p.Path)
			}
		}
	}
	return paths
}

// added lists what others have granted through one of the cluster's resources.
func added(drift []status.Drift, name, path string) (labels []string) {
	for _, d := range drift {
		for _, p := range d.Properties {
			if d.Kind == status.DriftAdded && d.Name == name && p.Path == path {
				labels = append(labels, fmt.Sprint(p.Got))
			}
		}
	}
	return labels
}

// BearsOnAccess is true of others' grants, and of all drift but that of tags in identity and in private links.
func BearsOnAccess(d status.Drift) bool {
	if d.Kind == status.DriftAdded && len(d.Properties) > 0 {
		return true
	}
	phase := cloud.KindOf(d.Type).Phase
	return !d.OnlyTags() && (phase == cloud.PhaseIdentity || phase == cloud.PhaseServices || phase == cloud.PhaseEndpoints || strings.HasPrefix(d.Name, "spec.identity"))
}

// Reaching keeps of a trust only the roles that have a policy, unless that is empty. The policy is given by its ARN or its
// name, and an Azure role by its name or its GUID.
func Reaching(trust status.Trust, policy string) status.Trust {
	if policy == "" {
		return trust
	}
	matches := func(permit string) bool {
		role, _, isAssignment := strings.Cut(permit, " on ")
		if isAssignment {
			return strings.EqualFold(arm.RoleName(role), arm.RoleName(policy))
		}
		return strings.EqualFold(permit, policy) || strings.EqualFold(path.Base(permit), policy)
	}
	trust.Links = []status.TrustedLink{}
	trust.InboundRules = nil
	trust.UnfinishedLinks = nil
	lacks := func(role status.TrustedRole) bool { return !slices.ContainsFunc(role.Permits, matches) }
	trust.Roles = slices.DeleteFunc(trust.Roles, lacks)
	trust.UnfinishedRoles = slices.DeleteFunc(trust.UnfinishedRoles, lacks)
	return trust
}
