package e2e

import (
	"testing"

	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestAnothersSubnetInTheClustersOwnVPCIsBorrowedByNameAlone(t *testing.T) {
	b, cloud := start(t)
	const workers = "network: {workerSubnets: [{name: theirs}]}"
	_, err := b.Put(t.Context(), "a", []byte("spec: {aws: {region: us-east-1, account: '123456789012'}, "+workers+"}"), client.WriteOptions{})
	h.Equal(t, "a new cluster's fault", h.Refused(t, err, status.CodeInvalid).Errors[0].Field, "spec.network.workerSubnets[0].zone")

	b.Apply(small("a", "paused: true"))
	absent := b.Fails(h.Must(b.Propose("a", "{"+workers+"}", false))(t), status.CodeNotFound)
	h.Contains(t, absent.Error.Message, "spec.network.workerSubnets[0].zone", "give a zone")

	theirs := cloud.Add(h.Resource{Type: aws.TypeSubnet, Properties: h.Properties{
		"vpcId": b.Output("a").Network.ID, "availabilityZone": "us-east-1a", "cidrBlock": "10.0.128.0/24", "tags": map[string]any{"Name": "theirs"},
	}})
	b.Change("a", "{paused: false}")
	subnet := b.Output("a").Network.WorkerSubnets[0]
	h.Equal(t, "the workers' subnet", []any{subnet.ID, subnet.Owned}, []any{theirs.ID, false})
}
