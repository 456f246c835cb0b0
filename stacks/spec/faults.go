package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/stacks/internal/fieldpath"
)

// Fault is one thing wrong with a cluster's description.
type Fault struct {
	Field   string `json:"field" doc:"A path such as spec.network.workerSubnets[1].cidr."`
	Message string `json:"message"`
	Line    int    `json:"line,omitempty" doc:"The field's line in the document that was sent."`
	File    string `json:"file,omitempty" doc:"Which of a plan's files that is."`
}

// Faults is everything wrong with a description.
type Faults []Fault

func (f Faults) Error() string {
	lines := make([]string, len(f))
	for i, fault := range f {
		lines[i] = strings.TrimPrefix(fault.Field+": "+fault.Message, ": ")
	}
	return strings.Join(lines, "\n")
}

// Add appends a fault, with its message cut to MaxMessageBytes.
func (f *Faults) Add(field, format string, args ...any) {
	*f = append(*f, Fault{Field: field, Message: fieldpath.Shorten(fmt.Sprintf(format, args...), MaxMessageBytes)})
}

const (
	// MaxFaults is how many faults an answer lists.
	MaxFaults = 100
	// MaxMessageBytes bounds a message, which may repeat a value of any length.
	MaxMessageBytes = 640
)

// Abridged bounds the size of an answer. It returns 100 faults at most, of which the last says if there are more.
func (f Faults) Abridged() Faults {
	kept := slices.Clone(f[:min(len(f), MaxFaults)])
	for i := range kept {
		kept[i].Field = fieldpath.Shorten(kept[i].Field, fieldpath.MaxBytes)
		kept[i].Message = fieldpath.Shorten(kept[i].Message, MaxMessageBytes)
	}
	if len(f) > MaxFaults {
		last := &kept[MaxFaults-1]
		*last = Fault{Line: last.Line, Message: "there are more faults; correct those above, and try again"}
	}
	return kept
}

// Under reports whether some fault is at path or within it.
func (f Faults) Under(path string) bool {
	return slices.ContainsFunc(f, func(fault Fault) bool { return fieldpath.Within(fault.Field, path) })
}
