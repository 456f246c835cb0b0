// Package policy builds IAM policies as typed values. Every function is pure, and the same input in
// any order gives the same document.
package policy

import (
	"encoding/json"
	"slices"
)

// Version is the policy language's current version.
const Version = "2012-10-17"

// Document is an IAM policy.
type Document struct {
	Version   string      `json:"Version,omitempty"`
	ID        string      `json:"Id,omitempty"`
	Statement []Statement `json:"Statement,omitempty"`
}

// Statement is one rule of a policy.
type Statement struct {
	Sid         string     `json:"Sid,omitempty"`
	Effect      string     `json:"Effect"`
	Principal   *Principal `json:"Principal,omitempty"`
	Action      Strings    `json:"Action,omitempty"`
	NotAction   Strings    `json:"NotAction,omitempty"`
	Resource    Strings    `json:"Resource,omitempty"`
	NotResource Strings    `json:"NotResource,omitempty"`
	Condition   Condition  `json:"Condition,omitempty"`
}

// Principal says whom a trust policy lets in.
type Principal struct {
	AWS       Strings `json:"AWS,omitempty"`
	Federated Strings `json:"Federated,omitempty"`
	Service   Strings `json:"Service,omitempty"`
}

// Condition maps an operator, then a key, to the values that match.
type Condition map[string]map[string]Strings

// Strings is a list that IAM writes as a bare string when it has one item.
type Strings []string

// MarshalJSON writes the form that IAM gives back.
func (s Strings) MarshalJSON() ([]byte, error) {
	if len(s) == 1 {
		return json.Marshal(s[0])
	}
	return json.Marshal([]string(s))
}

// UnmarshalJSON reads either form. A condition's values may also be numbers and booleans, which IAM reads as their text.
func (s *Strings) UnmarshalJSON(data []byte) error {
	items := []json.RawMessage{data}
	if data[0] == '[' || string(data) == "null" {
		items = nil
		if err := json.Unmarshal(data, &items); err != nil {
			return err
		}
	}
	*s = nil
	for _, item := range items {
		text := string(item)
		if item[0] == '"' || item[0] == '{' || item[0] == '[' {
			if err := json.Unmarshal(item, &text); err != nil {
				return err
			}
		}
		*s = append(*s, text)
	}
	return nil
}

// New makes a document of statements.
func New(statements ...Statement) Document { return Document{Version: Version, Statement: statements} }

// Allow grants actions on resources.
func Allow(actions []string, resources ...string) Statement {
	return Statement{Effect: "Allow", Action: set(actions), Resource: set(resources)}
}

// With is the document followed by the statements of another.
func (d Document) With(other Document) Document {
	d.Statement = slices.Concat(d.Statement, other.Statement)
	return d
}

// Empty reports whether the document has no statement.
func (d Document) Empty() bool { return len(d.Statement) == 0 }

// JSON is the document without white space, which is what counts against IAM's size limits.
func (d Document) JSON() string {
	data, err := json.Marshal(d)
	if err != nil {
		panic(err) // Strings, lists and maps of strings always encode.
	}
	return string(data)
}

func set(items []string) Strings { return slices.Compact(slices.Sorted(slices.Values(items))) }
