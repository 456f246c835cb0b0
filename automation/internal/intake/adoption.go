package intake

import (
	"bytes"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// checkAdoption lets a document leave out its cluster's spec.adopt, and lets only an admin change it: whoever adopts a
// resource can delete it.
func checkAdoption(grant access.Grant, c *lifecycle.Cluster, doc *document.Document) error {
	if doc.Spec.Adopt == nil {
		doc.Spec.Adopt = c.Spec.Clone().Adopt
	}
	if grant.Role.Includes(access.Admin) || bytes.Equal(cloud.Encode(doc.Spec.Adopt), cloud.Encode(c.Spec.Adopt)) || len(doc.Check()) > 0 {
		return nil
	}
	faults := doc.Check(spec.Fault{Field: spec.AdoptField, Message: "needs the role admin, since adopting a resource gives the power to delete it; " +
		"ask an admin, or leave the field out to keep what the cluster has"})
	return &lifecycle.Refusal{Code: status.CodeForbidden, Message: faults.Error(), Faults: faults}
}
