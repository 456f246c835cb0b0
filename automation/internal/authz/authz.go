// Package authz decides who a token stands for and what a confined caller may see and touch. It also keeps the
// ledger that makes revocations and hub decisions outlast a restore of the database.
package authz

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/stacks/cloud/confine"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// Hidden reports whether a record is of a cluster that does not exist for the holder of a grant. A name that a
// tombstone holds is hidden if the deleted cluster was.
func Hidden(grant access.Grant, record lifecycle.Record) bool {
	if c, ok := record.(*lifecycle.Cluster); ok && c.Predecessor != nil {
		record = c.Predecessor
	}
	header := record.Header()
	return header.UID != "" && !grant.Sees(header.Labels)
}

// Visible selects the clusters that the holder of a grant may see.
func Visible(grant access.Grant) labels.Requirements {
	requirements, _ := labels.SelectorFromValidatedSet(grant.Labels).Requirements() // A set is always selectable.
	return requirements
}

// CheckAccount refuses to act on a cluster in an account that the grant does not cover.
func CheckAccount(grant access.Grant, record lifecycle.Record) error {
	header := record.Header()
	if !confine.AllowsAccount(grant, header.Spec) {
		return lifecycle.Refuse(status.CodeForbidden, "%s is in an account or subscription that this token may not act in", header.Cluster)
	}
	return nil
}

// CheckDocument refuses a valid document that names what the grant does not cover.
func CheckDocument(grant access.Grant, doc document.Document) error {
	if len(doc.Check()) > 0 {
		return nil // The document will be refused for its faults.
	}
	faults := doc.Check(append(confine.Oversteps(grant, doc.Cluster), confine.Addresses(grant, doc.Spec.Network, doc.Accepted)...)...)
	if len(faults) == 0 {
		return nil
	}
	return &lifecycle.Refusal{Code: status.CodeForbidden, Message: faults.Error(), Faults: faults}
}

// NotSeen is the refusal to act on a hidden cluster. To the caller it reads as that of a cluster which does not exist.
func NotSeen(name string) error {
	refusal := lifecycle.NoCluster(name)
	refusal.Concealed = "the cluster lacks the labels to which this token is confined"
	return refusal
}

// NameTaken is the refusal to write to a hidden cluster. It tells nothing of that cluster.
func NameTaken(name string) error {
	return lifecycle.Refuse(status.CodeForbidden, "the name %q is not available to this token; use another", name)
}
