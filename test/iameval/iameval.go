// Package iameval judges a request against one IAM policy, for tests. It shares no code with the
// product, and knows a small part of the policy language: whatever lies outside that part is an
// error, never a guess.
package iameval

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Request is one call to judge.
type Request struct {
	// Resource is ignored by a trust policy. PrincipalType (AWS, Federated or Service) and Principal
	// are ignored by a role's own policy.
	Action, Resource, PrincipalType, Principal string
	// Context holds the condition keys, whose letter case does not matter.
	Context map[string]string
	// Sets holds the condition keys that have several values, which only ForAllValues reads.
	Sets map[string][]string
}

// Allows reports whether some statement allows the request and none denies it. Every statement must
// be understood, including those that do not bear on the request.
func Allows(policyJSON string, r Request) (bool, error) {
	statements, err := parse(policyJSON)
	if err != nil {
		return false, err
	}
	matched := map[string]bool{}
	for i, s := range statements {
		if err := s.check(); err != nil {
			return false, fmt.Errorf("statement %d: %w", i, err)
		}
		if s.matches(r) {
			matched[s.effect] = true
		}
	}
	return matched["Allow"] && !matched["Deny"], nil
}

// list is one item or several.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[]T)(l))
	}
	*l = make(list[T], 1)
	return json.Unmarshal(data, &(*l)[0])
}

type statement struct {
	effect                                   string
	principal                                map[string]list[string]
	action, notAction, resource, notResource list[string]
	condition                                map[string]map[string]list[string]
}

func (s *statement) UnmarshalJSON(data []byte) error {
	return decode(data, map[string]any{
		"Sid": new(string), "Effect": &s.effect, "Principal": &s.principal, "Action": &s.action, "NotAction": &s.notAction,
		"Resource": &s.resource, "NotResource": &s.notResource, "Condition": &s.condition,
	})
}

// decode matches names exactly, as IAM does and encoding/json does not.
func decode(data []byte, targets map[string]any) error {
	var elements map[string]json.RawMessage
	if err := json.Unmarshal(data, &elements); err != nil {
		return err
	}
	for name, value := range elements {
		if targets[name] == nil {
			return fmt.Errorf("the element %q is not understood", name)
		}
		if err := json.Unmarshal(value, targets[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func parse(text string) ([]statement, error) {
	var version string
	var statements list[statement]
	switch err := decode([]byte(text), map[string]any{"Version": &version, "Id": new(string), "Statement": &statements}); {
	case err != nil:
		return nil, err
	case version != "2012-10-17":
		return nil, fmt.Errorf("the version %q is not understood", version)
	case len(statements) == 0:
		return nil, errors.New("the policy has no statement")
	case strings.Contains(text, "${"):
		return nil, errors.New("policy variables are not understood")
	}
	return statements, nil
}

func (s *statement) check() error {
	switch {
	case s.effect != "Allow" && s.effect != "Deny":
		return fmt.Errorf("the effect %q is not understood", s.effect)
	case (len(s.action) == 0) == (len(s.notAction) == 0):
		return errors.New("it needs exactly one of Action and NotAction")
	case min(len(s.principal), 1)+min(len(s.resource), 1)+min(len(s.notResource), 1) != 1:
		return errors.New("it needs exactly one of Principal, Resource and NotResource")
	}
	for typ, principals := range s.principal {
		if !slices.Contains([]string{"AWS", "Federated", "Service"}, typ) {
			return fmt.Errorf("the principal type %q is not understood", typ)
		}
		for _, p := range principals {
			if p == "" || strings.Contains(p, "*") || typ == "AWS" && !strings.HasPrefix(p, "arn:") {
				return fmt.Errorf("the principal %q is not understood", p)
			}
		}
	}
	for name, keys := range s.condition {
		if _, ok := operators[name]; !ok {
			return fmt.Errorf("the operator %q is not understood", name)
		}
		if slices.ContainsFunc(slices.Collect(maps.Values(keys)), func(values list[string]) bool { return len(values) == 0 }) {
			return fmt.Errorf("a key of %s has no value", name)
		}
	}
	return nil
}

func (s *statement) matches(r Request) bool {
	action := func(pattern string) bool { return like(strings.ToLower(pattern), strings.ToLower(r.Action)) }
	if !covers(s.action, s.notAction, action) || !s.holds(r) {
		return false
	}
	if len(s.principal) == 0 {
		return covers(s.resource, s.notResource, func(pattern string) bool { return like(pattern, r.Resource) })
	}
	return slices.ContainsFunc(s.principal[r.PrincipalType], func(p string) bool {
		account, root := strings.CutSuffix(p, ":root")
		return p == r.Principal || root && strings.HasPrefix(r.Principal, account+":")
	})
}

func covers(plain, negated []string, match func(string) bool) bool {
	if len(negated) > 0 {
		return !slices.ContainsFunc(negated, match)
	}
	return slices.ContainsFunc(plain, match)
}

type operator struct {
	match           func(want, got string) bool
	negated, forAll bool
}

var operators = map[string]operator{
	"StringEquals":            {match: equal},
	"StringNotEquals":         {match: equal, negated: true},
	"StringLike":              {match: like},
	"StringNotLike":           {match: like, negated: true},
	"Bool":                    {match: strings.EqualFold},
	"ForAllValues:StringLike": {match: like, forAll: true},
}

// holds requires every key of every operator to match.
func (s *statement) holds(r Request) bool {
	values := map[string][]string{}
	for key, value := range r.Context {
		values[strings.ToLower(key)] = []string{value}
	}
	for name, keys := range s.condition {
		operator := operators[name]
		for key, wanted := range keys {
			got := values[strings.ToLower(key)]
			for setKey, set := range r.Sets {
				if operator.forAll && strings.EqualFold(setKey, key) {
					got = set
				}
			}
			if !operator.holds(wanted, got) {
				return false
			}
		}
	}
	return true
}

// holds judges the values of one key. An absent key satisfies only a negated operator and ForAllValues.
func (o operator) holds(wanted, got []string) bool {
	matched := 0
	for _, value := range got {
		if slices.ContainsFunc(wanted, func(want string) bool { return o.match(want, value) }) {
			matched++
		}
	}
	if o.forAll {
		return matched == len(got)
	}
	return (matched > 0) != o.negated
}

func equal(want, got string) bool { return want == got }

var wildcards = strings.NewReplacer(`\*`, `.*`, `\?`, `.`)

func like(pattern, text string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == text
	}
	return regexp.MustCompile(`(?s)\A` + wildcards.Replace(regexp.QuoteMeta(pattern)) + `\z`).MatchString(text)
}
