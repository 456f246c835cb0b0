package stacks_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
)

func TestAddedStatementsFollowThePresetsOwn(t *testing.T) {
	t.Parallel()
	const open = "aws: {region: us-east-1, account: '123456789012'}, identity: {preset: hypershift, issuerUrl: 'https://a.example'"
	added := policy.New(policy.Allow([]string{"sqs:GetQueueUrl"}, "*"))
	plain := inputsOf(t, programOf(t, open+"}"))
	// The second role's own policy waits for a zone, and the third is no operator's.
	for _, key := range []string{"node-pool", "control-plane-operator", "worker-role"} {
		extended := inputsOf(t, programOf(t, open+", roles: [{name: "+key+", policy: "+added.JSON()+"}]}"))
		name := cloud.TrustName.Of("policy", key)
		text, _ := plain[name]["policy"].(string)
		var own policy.Document
		if err := json.Unmarshal([]byte(text), &own); err != nil {
			t.Fatal(err)
		}
		own.Statement = append(own.Statement, added.Statement[0])
		if diff := cmp.Diff(own.JSON(), extended[name]["policy"]); diff != "" {
			t.Errorf("the policy of %s:\n%s", key, diff)
		}
		extended[name]["policy"] = text
		if diff := cmp.Diff(plain, extended); diff != "" {
			t.Errorf("more than the policy of %s changes:\n%s", key, diff)
		}
	}
}
