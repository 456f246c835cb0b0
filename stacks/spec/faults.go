package spec

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Fault is one thing wrong with a cluster's description.
type Fault struct {
	Field   string `json:"field" doc:"A path such as spec.network.workerSubnets[1].cidr."`
	Message string `json:"message"`
	Line    int    `json:"line,omitempty" doc:"The field's line in the document that was sent."`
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

func (f *Faults) add(field, format string, args ...any) {
	*f = append(*f, Fault{Field: field, Message: shorten(fmt.Sprintf(format, args...), maxMessageBytes)})
}

const (
	maxFaults = 100
	// A fault repeats a document's keys and values, which may be of any length.
	maxPathBytes    = 256
	maxMessageBytes = 640
)

// Abridged bounds the size of an answer. It returns 100 faults at most, of which the last says if there are more.
func (f Faults) Abridged() Faults {
	kept := slices.Clone(f[:min(len(f), maxFaults)])
	for i := range kept {
		kept[i].Field = shorten(kept[i].Field, maxPathBytes)
		kept[i].Message = shorten(kept[i].Message, maxMessageBytes)
	}
	if len(f) > maxFaults {
		last := &kept[maxFaults-1]
		*last = Fault{Line: last.Line, Message: "there are more faults; correct those above, and try again"}
	}
	return kept
}

// shorten takes the middle out of a text that is too long, since a message ends with its remedy.
func shorten(text string, limit int) string {
	const gap = "…"
	if len(text) <= limit {
		return text
	}
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half]+gap+text[len(text)-half:], "")
}

// under reports whether some fault is at path or within it.
func (f Faults) under(path string) bool {
	return slices.ContainsFunc(f, func(fault Fault) bool { return within(fault.Field, path) })
}

func within(field, path string) bool {
	return field == path || strings.HasPrefix(field, path+".") || strings.HasPrefix(field, path+"[")
}

func item(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// Failure is why work on a cluster failed, classified where it arose.
type Failure struct {
	// Code is the cloud's own error code or one of berth's.
	Code string `json:"code"`
	// HTTPStatus is that of a refusal by Azure. It decides how a code that berth does not know is treated.
	HTTPStatus int  `json:"httpStatus,omitempty"`
	Part       Part `json:"part,omitempty"`
	// Resource is the logical name of the resource concerned, or the field that names it.
	Resource string `json:"resource,omitempty"`
	// Message is the same each time the same thing goes wrong, so it can stand in a condition.
	Message string `json:"message"`
	// Unabridged is Message with the names of other clusters, for callers who may see every cluster.
	Unabridged string `json:"unabridged,omitempty"`
	// Detail is the raw error, which goes to events and the log only.
	Detail string `json:"detail,omitempty"`
	// Purpose is set if the failure was to get the credentials for it.
	Purpose Purpose `json:"purpose,omitempty"`
	// RetryAfter is how long the cloud asked to be left alone.
	RetryAfter time.Duration `json:"-"`
}

func (f *Failure) Error() string { return f.Code + ": " + f.Message }
