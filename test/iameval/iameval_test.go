package iameval_test

import (
	"testing"

	"github.com/berth-infra/berth/test/iameval"
)

func TestAllows(t *testing.T) {
	t.Parallel()
	const all = `"Effect":"Allow","Action":"*","Resource":"*"`
	request := iameval.Request{
		Action: "s3:GetObject", Resource: "arn:aws:s3:::b/k", PrincipalType: "AWS", Principal: "arn:aws:iam::111111111111:role/r",
		Context: map[string]string{"Key": "value"}, Sets: map[string][]string{"Names": {"a.zone", "b.other"}},
	}
	for name, tc := range map[string]struct {
		statement      string
		allowed, fails bool
	}{
		"when wildcards match, it should allow":               {statement: `{"Effect":"Allow","Action":"S3:get*","Resource":"arn:aws:s3:::b/?"}`, allowed: true},
		"when the resource differs in case, it should refuse": {statement: `{"Effect":"Allow","Action":"*","Resource":"arn:aws:s3:::B/k"}`},
		"when a statement denies, it should refuse":           {statement: `[{` + all + `},{"Effect":"Deny","NotAction":"ec2:*","Resource":"*"}]`},
		"when the account is trusted, it should allow":        {statement: `{"Effect":"Allow","Action":"*","Principal":{"AWS":"arn:aws:iam::111111111111:root"}}`, allowed: true},
		"when another account is trusted, it should refuse":   {statement: `{"Effect":"Allow","Action":"*","Principal":{"AWS":"arn:aws:iam::222222222222:root"}}`},
		"when one value of a key matches, it should allow":    {statement: `{` + all + `,"Condition":{"StringEquals":{"key":["x","value"]}}}`, allowed: true},
		"when a key is absent, it should refuse":              {statement: `{` + all + `,"Condition":{"StringLike":{"key":"*","other":"*"}}}`},
		"when a negated key is absent, it should allow":       {statement: `{` + all + `,"Condition":{"StringNotEquals":{"other":"x"}}}`, allowed: true},
		"when all of a set's values match, it should allow":   {statement: `{` + all + `,"Condition":{"ForAllValues:StringLike":{"names":["*.zone","b.*"]}}}`, allowed: true},
		"when one of a set's values fails, it should refuse":  {statement: `{` + all + `,"Condition":{"ForAllValues:StringLike":{"names":"*.zone"}}}`},
		"when a set is absent, it should allow":               {statement: `{` + all + `,"Condition":{"ForAllValues:StringLike":{"other":"x"}}}`, allowed: true},
		"when an operator is unknown, it should fail":         {statement: `{` + all + `,"Condition":{"IpAddress":{"key":"x"}}}`, fails: true},
		"when an element is miscased, it should fail":         {statement: `{` + all + `,"condition":{}}`, fails: true},
		"when there is a variable, it should fail":            {statement: `{"Effect":"Allow","Action":"*","Resource":"${aws:username}"}`, fails: true},
		"when a later statement is empty, it should fail":     {statement: `[{` + all + `},{}]`, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			allowed, err := iameval.Allows(`{"Version":"2012-10-17","Statement":`+tc.statement+`}`, request)
			if allowed != tc.allowed || (err != nil) != tc.fails {
				t.Errorf("got %v, %v; want allowed %v, failure %v", allowed, err, tc.allowed, tc.fails)
			}
		})
	}
}
