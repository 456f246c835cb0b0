package document

import (
	"fmt"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec"
)

// Source is one of the clusters in a file.
type Source struct {
	Document
	File string
	Part
}

// ReadFile reads every cluster in a file.
func ReadFile(name string, data []byte) (sources []Source) {
	for _, part := range Split(data) {
		doc := Read(part.Body())
		if doc.lines != nil {
			doc.lines[""] = part.Line
		}
		sources = append(sources, Source{Document: doc, File: name, Part: part})
	}
	return sources
}

// Blame gives faults the source's file, and its first line where they have none.
func (s Source) Blame(faults ...spec.Fault) spec.Faults {
	blamed := make(spec.Faults, len(faults))
	for i, fault := range faults {
		fault.File = s.File
		if fault.Line == 0 {
			fault.Line = s.line("name")
		}
		blamed[i] = fault
	}
	return blamed
}

// Clashes finds the clusters that two sources describe, and the names in the cloud that two of them claim.
func Clashes(sources []Source) (faults spec.Faults) {
	claimedAt := map[string]string{}
	for _, s := range sources {
		if s.Name == "" {
			continue
		}
		claims := []cloud.Claim{{Key: "the cluster " + s.Name, Field: "name"}}
		if len(s.Check()) == 0 && claimedAt[claims[0].Key] == "" {
			claims = append(claims, cloud.Defaulted(s.Name, s.Spec).Claims()...)
		}
		own := map[string]bool{}
		for _, claim := range claims {
			other, taken := claimedAt[claim.Key]
			switch {
			case claim.Borrowed || own[claim.Key]:
			case taken:
				message := fmt.Sprintf("%s is also in %s; keep it in one place", claim.Key, other)
				faults = append(faults, s.Blame(spec.Fault{Field: claim.Field, Line: s.line(claim.Field), Message: message})...)
			default:
				claimedAt[claim.Key] = fmt.Sprintf("%s:%d", s.File, s.line(claim.Field))
			}
			own[claim.Key] = true
		}
	}
	return faults
}
