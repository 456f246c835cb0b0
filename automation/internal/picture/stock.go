package picture

import (
	"cmp"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// item is one resource with what berth knows of it.
type item struct {
	cloud.Resource
	borrowed bool
	// absence is set for a resource that is not in the stack: it is missing, or pending.
	absence status.Mark
	drift   []status.Drift
	// unchecked is true if the last drift check may have stopped before it came to the item.
	unchecked bool
	taken     bool
	// apart is true for an item that has no claim to the place of its logical name, such as a stray.
	apart bool
}

// mark is the gravest of the item's departures.
func (i *item) mark() status.Mark {
	if i.absence == status.MarkPending {
		return i.absence // A drift check calls a resource missing that has only waited so far.
	}
	for _, mark := range []status.Mark{status.MarkMissing, status.MarkChanged, status.MarkAdded} {
		if i.absence == mark || slices.ContainsFunc(i.drift, func(d status.Drift) bool { return d.Kind == string(mark) }) {
			return mark
		}
	}
	if i.unchecked {
		return status.MarkUnchecked
	}
	return ""
}

// noun falls back on the type's own name, for the kinds that berth only borrows, and then on the field of the spec.
func (i *item) noun() string {
	noun := cmp.Or(i.Kind().Noun, i.Type[strings.LastIndex(i.Type, ":")+1:], i.Name)
	if i.Replaced {
		return "replaced " + noun
	}
	return noun
}

// stock holds every resource of a cluster until the picture has a place for it.
type stock struct {
	items []*item
	// hosts has the logical name of the resource that each fitting serves.
	hosts map[string]string
}

func newStock(c *lifecycle.Cluster, versions []*spec.Resolved) *stock {
	s := &stock{hosts: map[string]string{}}
	for _, resource := range c.Existing {
		s.items = append(s.items, &item{Resource: resource, apart: resource.Replaced})
	}
	for _, r := range slices.Backward(versions) {
		for _, resource := range cloud.Borrowed(r) {
			s.addNew(item{Resource: cloud.Resource{Type: resource.Type, Name: resource.Name, ID: resource.ID}, borrowed: true})
		}
	}
	if c.Applied != nil {
		for _, resource := range c.Applied.Existing {
			s.addNew(item{Resource: resource, absence: status.MarkMissing})
		}
	}
	for _, r := range versions {
		for _, fitting := range cloud.Fittings(r) {
			if len(fitting.Hosts) > 0 {
				s.hosts[fitting.Name] = fitting.Hosts[0]
			}
		}
	}
	if c.Resolved != nil && c.DeletionRequestedAt == nil {
		for _, planned := range cloud.Inventory(c.Resolved) {
			s.addNew(item{Resource: cloud.Resource{Type: planned.Type, Name: planned.Name, Part: planned.Part}, absence: status.MarkPending})
		}
	}
	for _, drift := range c.Status.Drift {
		s.addDrift(drift)
	}
	// The checks of what is borrowed stop at the first that fails.
	if slices.ContainsFunc(c.Status.Drift, isOfBorrowed) {
		for _, i := range s.items {
			i.unchecked = i.borrowed
		}
	}
	slices.SortStableFunc(s.items, func(a, b *item) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// isOfBorrowed goes by the type, which the drift of the cluster's own resources always has.
func isOfBorrowed(drift status.Drift) bool { return drift.Type == "" && drift.Message != "" }

func (s *stock) find(name string) *item {
	return s.findFunc(func(i *item) bool { return i.Name == name && !i.apart })
}

func (s *stock) findFunc(match func(*item) bool) *item {
	if i := slices.IndexFunc(s.items, match); i >= 0 {
		return s.items[i]
	}
	return nil
}

// addNew adds an item, unless another has its name.
func (s *stock) addNew(added item) {
	if s.find(added.Name) == nil {
		s.items = append(s.items, &added)
	}
}

// addDrift gives a drift to the resource that it is about, or else makes an item for it.
func (s *stock) addDrift(drift status.Drift) {
	stray := drift.Kind == status.DriftAdded && len(drift.Properties) == 0
	subject := s.find(drift.Name)
	if subject == nil {
		// The drift of something borrowed may go by the field of the spec. Its message then has the ID.
		subject = s.findFunc(func(i *item) bool { return i.borrowed && strings.Contains(drift.Message, i.ID) })
	}
	if subject == nil || stray {
		subject = &item{Resource: cloud.Resource{Type: drift.Type, Name: drift.Name, ID: drift.ID}, apart: stray}
		s.items = append(s.items, subject)
	}
	subject.drift = append(subject.drift, drift)
}

// fixed is a subnet's block or another resource's unique name, as the stack has it.
func (s *stock) fixed(name string) string {
	found := s.find(name)
	if found == nil {
		return ""
	}
	return strings.Join(found.Fixed[cmp.Or(found.Kind().BlockProperty, found.Kind().UniqueName)], ", ")
}

// fact is a fact that holds only while some resources are intact, but for their tags and what others have attached.
func (s *stock) fact(label, text string, carriers ...string) status.Fact {
	fact := status.Fact{Label: label, Text: text}
	for _, name := range carriers {
		carrier := s.find(name)
		switch {
		case carrier == nil:
		case carrier.mark() == status.MarkMissing, carrier.mark() == status.MarkPending:
			fact.Mark = carrier.mark()
			return fact
		case slices.ContainsFunc(carrier.drift, changesMoreThanTags):
			fact.Mark = status.MarkChanged
		case carrier.mark() == status.MarkUnchecked && fact.Mark == "":
			fact.Mark = status.MarkUnchecked
		}
	}
	return fact
}

// changed reports whether a property of some resources has drifted, and a test is true of it.
func (s *stock) changed(test func(status.Property) bool, names ...string) bool {
	return slices.ContainsFunc(s.items, func(i *item) bool {
		return slices.Contains(names, i.Name) && slices.ContainsFunc(i.drift, func(d status.Drift) bool {
			return d.Kind == status.DriftChanged && slices.ContainsFunc(d.Properties, test)
		})
	})
}

// about is a test for the properties whose paths have a word.
func about(word string) func(status.Property) bool {
	return func(p status.Property) bool { return !p.IsTag() && strings.Contains(strings.ToLower(p.Path), word) }
}

func changesMoreThanTags(d status.Drift) bool { return d.Kind == status.DriftChanged && !d.OnlyTags() }

// look is what the caller of take adds to a resource's box. The title defaults to the kind's noun.
type look struct {
	shape status.Shape
	title string
	facts []status.Fact
	// parts name the resources that serve this one, beside its fittings.
	parts []string
}

// take returns the box of a resource with its parts, or none if there is no such resource or it has its place already.
func (s *stock) take(name string, l look) []status.Box {
	found := s.find(name)
	if found == nil || found.taken {
		return nil
	}
	return []status.Box{s.box(found, l)}
}

// takeAll is take for every item that matches.
func (s *stock) takeAll(match func(*item) bool) (boxes []status.Box) {
	for _, i := range s.items {
		if !i.taken && match(i) {
			boxes = append(boxes, s.box(i, look{}))
		}
	}
	return boxes
}

// rest takes all that is left.
func (s *stock) rest() []status.Box { return s.takeAll(func(*item) bool { return true }) }

func (s *stock) box(i *item, l look) status.Box {
	i.taken = true
	box := status.Box{
		Shape: cmp.Or(l.shape, shapeOf(i.Kind().Function)), Title: cmp.Or(l.title, i.noun()), Name: i.Name, ID: i.ID,
		Borrowed: i.borrowed, Mark: i.mark(), Facts: l.facts, Drift: i.drift,
	}
	box.Parts = s.takeAll(func(part *item) bool {
		return !i.apart && !part.apart && (s.hosts[part.Name] == i.Name || slices.Contains(l.parts, part.Name))
	})
	return box
}

func shapeOf(function cloud.Function) status.Shape {
	switch function {
	case cloud.Subnet:
		return status.ShapePrivate
	case cloud.NATGateway:
		return status.ShapeGateway
	case cloud.LinkService, cloud.LinkEndpoint:
		return status.ShapeEndpoint
	default:
		return status.ShapeOther
	}
}
