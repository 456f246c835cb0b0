package e2e

import (
	"slices"
	"testing"

	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// drawn lists "NAME MARK" for each of the cluster's own resources in some boxes.
func drawn(boxes []status.Box) (list []string) {
	for _, box := range boxes {
		if box.ID != "" && !box.Borrowed {
			list = append(list, box.Name+" "+string(box.Mark))
		}
		list = slices.Concat(list, drawn(box.Parts), drawn(box.Boxes))
	}
	slices.Sort(list)
	return list
}

func TestThePictureHasAPlaceForEveryResourceAndShowsEachOneVanish(t *testing.T) {
	t.Parallel()
	for _, example := range []string{"aws-hypershift", "aws-eks", "azure-private", "ibm-network"} {
		t.Run(example, func(t *testing.T) {
			b, sandboxed := start(t)
			name := b.Apply(h.Example(t, example)).Cluster
			var intact, missing []string
			for _, resource := range h.Must(b.Resources(t.Context(), name))(t) {
				if resource.Owned {
					intact = append(intact, resource.Name+" ")
					missing = append(missing, resource.Name+" missing")
				}
			}
			slices.Sort(intact)
			slices.Sort(missing)
			picture := h.Must(b.Picture(t.Context(), name))(t)
			h.Equal(t, "the resources", drawn(slices.Concat(picture.Ground, picture.Access)), intact)
			h.Equal(t, "whether some have no place", picture.Ground[len(picture.Ground)-1].Title == "Also in the cloud", false)

			for left := sandboxed.List().Marked(); len(left) > 0; left = sandboxed.List().Marked() {
				sandboxed.Remove(left[0])
			}
			b.Drift(name)
			picture = h.Must(b.Picture(t.Context(), name))(t)
			h.Equal(t, "the resources of an emptied cloud", drawn(slices.Concat(picture.Ground, picture.Access)), missing)
			h.Contains(t, run(b, 0, "", "picture "+name), "As last seen at", "MISSING")
			h.Contains(t, run(b, 0, "", "fleet ResourceMissing"), name, "Stalled")
		})
	}
}
