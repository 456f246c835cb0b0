package cloud

import "slices"

// Writers says who writes each input of a kind whose updates replace the whole resource.
type Writers struct {
	// Address are the inputs that say which resource is meant. They are never taken from the cloud.
	Address []string
	// Ours are berth's alone: any other value is drift.
	Ours []string
	// Shared inputs hold what berth declares, and whatever others add beside it.
	Shared []string
	// Theirs belong to others. At most, berth gives such an input its first value.
	Theirs []string
	// Nested are the lists that the provider reads from the cloud and sends back if an update leaves them
	// out. An update that names such a list, even as an empty list, deletes every element that it lacks.
	Nested []string
	// Element is the name of berth's own element in the shared lists that hold a Fixed property.
	Element string
	// Unnamed are the Fixed properties in shared lists whose elements have no name to tell berth's from others'.
	Unnamed []string
}

// Keeps reports whether the values of a Fixed property let a resource stay, given which values berth declares.
// w may be nil.
func (w *Writers) Keeps(property string, values []string, declared func(string) bool) bool {
	if w != nil && slices.Contains(w.Unnamed, property) && slices.ContainsFunc(values, declared) {
		return true
	}
	return !slices.ContainsFunc(values, func(value string) bool { return !declared(value) })
}

// Inputs are the names of the inputs whose values are taken from the cloud.
func (w *Writers) Inputs() []string { return slices.Concat(w.Ours, w.Shared, w.Theirs) }

// Pick keeps the Inputs of a resource's properties.
func (w *Writers) Pick(properties map[string]any) map[string]any {
	picked := map[string]any{}
	for _, name := range w.Inputs() {
		if value := properties[name]; value != nil {
			picked[name] = value
		}
	}
	return picked
}
