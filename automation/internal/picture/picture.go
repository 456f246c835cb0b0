// Package picture describes the cloud under a cluster as berth last saw it. It places resources by their logical names
// and their kinds, so it knows no cloud. Whatever it has no place for goes into a last section: no resource and no drift
// is ever left out.
package picture

import (
	"cmp"
	"slices"

	"github.com/berth-infra/berth/automation/internal/change"
	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// drawing is a picture in the making.
type drawing struct {
	*stock
	cluster *lifecycle.Cluster
	traits  cloud.Traits
	// versions are the resolved specs whose resources may be in the cloud. The first is the applied one, if there is one.
	versions []*spec.Resolved
}

// Of draws a cluster.
func Of(c *lifecycle.Cluster) status.Picture {
	s := cloud.Defaulted(c.Name, c.Spec)
	d := drawing{cluster: c, traits: s.Cloud.Traits(), versions: versionsOf(c)}
	d.stock = newStock(c, d.versions)
	picture := status.Picture{
		Cluster: c.Health(), ETag: c.ETag(), Caveats: caveats(c), Registration: s.RegistrationFacts(), Healths: map[string]status.Health{},
	}
	if !c.Drift.At.IsZero() && c.Applied != nil {
		picture.SeenAt = new(c.Drift.At)
	}
	if !c.GroundApplied() {
		picture.Unapplied = change.Differences(spec.Cluster{Spec: cloud.OrZero(c.Applied).Spec}, spec.Cluster{Spec: c.Spec})
	}
	for _, condition := range c.Status.Conditions {
		picture.Healths[condition.Type] = condition.Health()
	}
	// Each step takes its resources out of the stock. The network comes last, and gets all of its part that is left.
	links := d.links()
	zones := d.zones()
	picture.Access = d.access()
	picture.Ground = slices.Concat([]status.Box{}, d.network(), links, zones, holding(status.ShapeSection, "Also in the cloud", d.rest()))
	return picture
}

func versionsOf(c *lifecycle.Cluster) []*spec.Resolved {
	var versions []*spec.Resolved
	if c.Applied != nil {
		versions = append(versions, c.Applied.Resolved)
	}
	versions = append(versions, c.Overtaken...)
	if c.Resolved != nil {
		versions = append(versions, c.Resolved)
	}
	return versions
}

// caveats say why the cloud may not be as it is drawn.
func caveats(c *lifecycle.Cluster) (list []string) {
	drifted := c.Status.Conditions.Get(status.Drifted)
	switch {
	case c.DeletionRequestedAt != nil:
		list = append(list, "the cluster is being deleted")
	case c.Status.Conditions.Get(status.Reconciling).Reason == status.ReasonProgressing:
		list = append(list, "a change is under way")
	case drifted.Reason == status.ReasonNotChecked:
		list = append(list, drifted.Message)
	}
	if c.Drift.Failure != nil {
		list = append(list, "the last drift check failed: "+drifted.Message)
	}
	if c.Spec.Paused {
		list = append(list, "the cluster is paused, so berth does not check it")
	} else if c.Drift.Checked && c.Drift.Next.IsZero() {
		list = append(list, "this server runs no drift checks by itself")
	}
	return list
}

// holding is a box around some others. It is left out if there are none.
func holding(shape status.Shape, title string, boxes []status.Box) []status.Box {
	if len(boxes) == 0 {
		return nil
	}
	return []status.Box{{Shape: shape, Title: title, Boxes: boxes}}
}

func (d drawing) accountTitle(r *spec.Resolved, purpose spec.Purpose) string {
	return d.traits.AccountNoun + " " + r.Access.For(purpose).Account
}

// latest lists what some versions have, once for each key, and as the last version with that key has it.
func latest[T any](versions []*spec.Resolved, items func(*spec.Resolved) []T, key func(T) string) []T {
	var list []T
	for _, r := range slices.Backward(versions) {
		for _, item := range items(r) {
			if !slices.ContainsFunc(list, func(known T) bool { return key(known) == key(item) }) {
				list = append(list, item)
			}
		}
	}
	return list
}

// zones draws the DNS zones.
func (d drawing) zones() []status.Box {
	var boxes []status.Box
	for _, zone := range latest(d.versions, func(r *spec.Resolved) []spec.ResolvedZone { return r.Zones }, func(z spec.ResolvedZone) string { return z.Key }) {
		name := cloud.DNSName.Zone(zone.Key)
		boxes = append(boxes, d.take(name, look{title: zone.Key + " zone", facts: []status.Fact{{Text: cmp.Or(d.fixed(name), zone.Name)}}})...)
	}
	return holding(status.ShapeSection, "DNS", slices.Concat(boxes, d.take(cloud.DNSName.Zone("public"), look{title: "public zone"})))
}
