package picture

import (
	"fmt"
	"slices"

	"github.com/berth-infra/berth/automation/internal/explain"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// access draws the roles, the issuers, and every other way in.
func (d drawing) access() []status.Box {
	roles := d.roles()
	issuers := d.issuers()
	roles = append(roles, d.takeAll(func(i *item) bool { return i.Part == spec.PartIdentity || i.Part == spec.PartHub })...)
	boxes := slices.Concat([]status.Box{}, holding(status.ShapeSection, "Roles", roles), holding(status.ShapeSection, "Issuers", issuers),
		holding(status.ShapeSection, "Private links", d.linkAccess()))
	return append(boxes, holding(status.ShapeSection, "Other ways in", d.otherAccess(boxes))...)
}

// grants lists, as facts, what any version gives through one resource. What only an unfinished change gives is pending:
// it may be in the cloud.
func (d drawing) grants(of func(*spec.Resolved) []explain.Grant) (facts []status.Fact) {
	for i, r := range d.versions {
		for _, grant := range of(r) {
			fact := d.fact(grant.Label, grant.Text, grant.Carriers...)
			if grant.Statement != nil {
				fact.Label, fact.Text = inWords(*grant.Statement)
			}
			if slices.ContainsFunc(facts, func(known status.Fact) bool { return known.Label == fact.Label && known.Text == fact.Text }) {
				continue
			}
			if i > 0 || d.cluster.Applied == nil || grant.Withheld {
				fact.Mark = status.MarkPending
			}
			facts = append(facts, fact)
		}
	}
	return facts
}

// additions lists, as facts, what others have granted through some resources.
func (d drawing) additions(carriers ...string) (facts []status.Fact) {
	for _, drift := range d.cluster.Status.Drift {
		for _, p := range drift.Properties {
			if drift.Kind == status.DriftAdded && slices.Contains(carriers, drift.Name) {
				facts = append(facts, status.Fact{Label: p.Path, Text: fmt.Sprint(p.Got), Mark: status.MarkAdded})
			}
		}
	}
	return facts
}

func (d drawing) roles() (boxes []status.Box) {
	for _, role := range latest(d.versions, explain.Roles, func(role explain.Role) string { return role.Resource }) {
		facts := d.grants(func(r *spec.Resolved) (grants []explain.Grant) {
			for _, other := range explain.Roles(r) {
				if other.Resource == role.Resource {
					grants = append(grants, other.Grants...)
				}
			}
			return grants
		})
		facts = append(facts, d.additions(append(role.Parts, role.Resource)...)...)
		boxes = append(boxes, d.take(role.Resource, look{title: role.Name, facts: facts, parts: role.Parts})...)
	}
	return boxes
}

func (d drawing) issuers() (boxes []status.Box) {
	for _, issuer := range latest(d.versions, (*spec.Resolved).Issuers, func(issuer spec.AdditionalIssuer) string { return issuer.URL }) {
		name := cloud.TrustName.Provider(issuer.URL)
		facts := d.grants(func(r *spec.Resolved) (grants []explain.Grant) {
			for _, other := range r.Issuers() {
				if other.URL == issuer.URL {
					grants = append(grants, issuerGrants(other, name)...)
				}
			}
			return grants
		})
		if d.changed(about("issuer"), d.carriersOfTrust()...) {
			facts[0].Mark = status.MarkChanged
		}
		provider := d.take(name, look{facts: facts})
		if len(provider) == 0 { // Not every cloud has a resource for an issuer.
			provider = []status.Box{{Shape: status.ShapeOther, Title: "issuer", Facts: facts}}
		}
		boxes = append(boxes, provider...)
	}
	return boxes
}

// carriersOfTrust names the resources on which the roles' grants rest. Some of them may each name an issuer.
func (d drawing) carriersOfTrust() (carriers []string) {
	for _, role := range explain.Roles(d.versions[0]) {
		for _, grant := range role.Grants {
			carriers = append(carriers, grant.Carriers...)
		}
	}
	return carriers
}

func issuerGrants(issuer spec.AdditionalIssuer, provider string) []explain.Grant {
	grants := []explain.Grant{{Label: "takes tokens from", Text: issuer.URL, Carriers: []string{provider}}}
	for _, thumbprint := range issuer.Thumbprints {
		if thumbprint != policy.PlaceholderThumbprint {
			grants = append(grants, explain.Grant{Label: "vouched for by", Text: thumbprint, Carriers: []string{provider}})
		}
	}
	return grants
}

// linkAccess says who may use each private link. The link's resources are drawn with the network, so their drift is repeated.
func (d drawing) linkAccess() (boxes []status.Box) {
	for _, service := range d.services() {
		link := cloud.LinkName(service.Name)
		carriers := []string{link.Service(), link.Endpoint(), link.Of("group")}
		box := status.Box{Shape: status.ShapeEndpoint, Title: linkTitle(service), Mark: d.fact("", "", carriers...).Mark}
		box.Facts = d.grants(func(r *spec.Resolved) []explain.Grant { return explain.LinkGrants(r.Service(service.Name)) })
		box.Facts = append(box.Facts, d.additions(carriers...)...)
		for _, drift := range d.cluster.Status.Drift {
			if slices.Contains(carriers, drift.Name) && explain.BearsOnAccess(drift) {
				box.Drift = append(box.Drift, drift)
			}
		}
		if box.Mark == "" && len(box.Drift) > 0 {
			box.Mark = status.MarkAdded
		}
		boxes = append(boxes, box)
	}
	return boxes
}

// otherAccess has others' inbound rules, and the drift that bears on access and that no box has shown.
func (d drawing) otherAccess(shown []status.Box) (boxes []status.Box) {
	rules := status.Box{Shape: status.ShapeOther, Title: "others' inbound rules"}
	for _, rule := range d.cluster.InboundRules {
		rules.Facts = append(rules.Facts, status.Fact{Text: rule})
	}
	if len(rules.Facts) > 0 {
		boxes = append(boxes, rules)
	}
	for _, drift := range d.cluster.Status.Drift {
		if (explain.BearsOnAccess(drift) || d.redirects(drift)) && !shows(shown, drift) {
			boxes = append(boxes, status.Box{Shape: status.ShapeOther, Title: drift.Name, Mark: status.Mark(drift.Kind), Drift: []status.Drift{drift}})
		}
	}
	return boxes
}

func shows(boxes []status.Box, drift status.Drift) bool {
	same := func(other status.Drift) bool {
		return other.Name == drift.Name && other.ID == drift.ID && other.Kind == drift.Kind
	}
	return slices.ContainsFunc(boxes, func(box status.Box) bool {
		return slices.ContainsFunc(box.Drift, same) || shows(box.Parts, drift) || shows(box.Boxes, drift)
	})
}
