package server

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// The checks in this file refuse what net/http and huma would pass over in silence: they drop a pair that does not
// parse, take an empty value for an absent value, and read only the first of several. A request would then run
// without the option that was to hold it back.

const (
	ifMatch     = "If-Match"
	ifNoneMatch = "If-None-Match"
)

var (
	// repeatable are the parameters that may be given more than once.
	repeatable = []string{"query.label", "query.watch"}
	// parameterHeaders are the headers that routes take as parameters.
	parameterHeaders = []string{ifMatch, ifNoneMatch, "Idempotency-Key", "Last-Event-ID"}
)

// checkParameters refuses a request with a parameter that is malformed, empty or repeated.
func checkParameters(request *http.Request) error {
	query, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return newProblem(status.CodeBadRequest, fmt.Sprintf("the query cannot be read: %v; write name=value pairs with & between them, and escape ; and %%", err))
	}
	if !isText(request.URL.Path) {
		return errNotText
	}
	var faults spec.Faults
	for _, name := range slices.Sorted(maps.Keys(query)) {
		values := query[name]
		if !isText(name + " " + strings.Join(values, " ")) {
			return errNotText
		}
		faults = append(faults, checkValues("query."+name, values)...)
	}
	for _, name := range parameterHeaders {
		faults = append(faults, checkValues("header."+name, request.Header.Values(name))...)
	}
	if len(faults) > 0 {
		return newProblem(status.CodeBadRequest, faults.Error(), faults...)
	}
	return nil
}

var errNotText = newProblem(status.CodeBadRequest, "the path and the query must be UTF-8 text")

func isText(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }

func checkValues(field string, values []string) spec.Faults {
	// A header's value may be a list of quoted texts, and says nothing if it is only the punctuation of that list.
	empty := func(value string) bool { return strings.Trim(value, " \t,\"") == "" }
	switch {
	case len(values) > 1 && !slices.Contains(repeatable, field):
		return spec.Faults{{Field: field, Message: fmt.Sprintf("is given %d times; give it once", len(values))}}
	case slices.ContainsFunc(values, empty):
		return spec.Faults{{Field: field, Message: "is empty; give it a value, or leave it out"}}
	}
	return nil
}

// checkPreconditions refuses a write with a precondition that its route would not test.
func checkPreconditions(request *http.Request, op *huma.Operation) error {
	if request.Method == http.MethodGet {
		return nil
	}
	for _, name := range []string{ifMatch, ifNoneMatch} {
		declared := slices.ContainsFunc(op.Parameters, func(p *huma.Param) bool { return p.Name == name })
		if request.Header.Get(name) != "" && !declared {
			fault := spec.Fault{Field: "header." + name, Message: "is not taken by this route, which would act whatever it says; leave it out"}
			return newProblem(status.CodeBadRequest, spec.Faults{fault}.Error(), fault)
		}
	}
	return nil
}

// checkNoBody refuses a body on a route that takes none, since it may hold options that were meant for the query.
// Some clients send an empty object with every POST.
func checkNoBody(request *http.Request) error {
	const longest = 16
	start, err := io.ReadAll(io.LimitReader(request.Body, longest))
	if err != nil {
		return errCutOff
	}
	if len(start) == longest || !slices.Contains([]string{"", "{}", "null"}, strings.TrimSpace(string(start))) {
		return newProblem(status.CodeBadRequest, "this route takes no body; give its options in the query")
	}
	return nil
}
