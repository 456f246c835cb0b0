package sim

import (
	"context"
	"maps"
	"net/url"
	"slices"

	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/berth-infra/berth/stacks/cloud/sandbox"
)

// Check adds the validators of aws_iam_openid_connect_provider to the check of the shape.
func (p *provider) Check(_ context.Context, req *rpc.CheckRequest) (*rpc.CheckResponse, error) {
	typ, k, err := kindOf(req.GetUrn())
	if err != nil {
		return nil, err
	}
	news := sandbox.PropertiesOf(req.GetNews())
	response := &rpc.CheckResponse{Inputs: req.GetNews()}
	faults := k.checkShape(news)
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		response.Failures = append(response.Failures, &rpc.CheckFailure{Property: name, Reason: faults[name]})
	}
	if typ != typeOIDCProvider {
		return response, nil
	}
	if reason := issuerFault(news.Text("url")); reason != "" {
		response.Failures = append(response.Failures, &rpc.CheckFailure{Property: "url", Reason: reason})
	}
	for _, thumbprint := range news.Texts("thumbprintLists") {
		if len(thumbprint) != 40 && thumbprint != unknown {
			reason := "expected length of a thumbprint to be in the range (40 - 40), got " + thumbprint
			response.Failures = append(response.Failures, &rpc.CheckFailure{Property: "thumbprintLists", Reason: reason})
		}
	}
	return response, nil
}

// issuerFault says why the provider refuses an issuer's URL, or is empty.
func issuerFault(text string) string {
	parsed, err := url.Parse(text)
	switch {
	case text == "" || text == unknown:
		return ""
	case err != nil || parsed.Host == "":
		return `expected "url" to have a host, got ` + text
	case parsed.Scheme != "https":
		return `expected "url" to have a url with schema of: "https", got ` + text
	}
	return ""
}
