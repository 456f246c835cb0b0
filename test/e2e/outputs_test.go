package e2e

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// exported fetches a file, and demands that it has exactly some keys.
func exported(b *h.Berth, name, format, keys string) map[string]any {
	b.T.Helper()
	file := decode[map[string]any](b.T, run(b, 0, "", "outputs "+name+" --format "+format))
	h.Equal(b.T, "the keys of "+format, slices.Sorted(maps.Keys(file)), slices.Sorted(strings.FieldsSeq(keys)))
	return file
}

func schema(t *testing.T, name string) *jsonschema.Schema {
	return h.Must(jsonschema.CompileString(name+".json", source(t, "docs/schemas/"+name+".json")))(t)
}

func TestHyperShiftFilesOnAWS(t *testing.T) {
	b, _ := start(t)
	b.Apply(h.Example(t, "aws-hypershift"))
	out := b.Output("hosted-1")
	h.OK(t, schema(t, "outputs").Validate(decode[any](t, run(b, 0, "", "outputs hosted-1"))))
	infra := exported(b, "hosted-1", "hypershift-infra", `region zone infraID machineCIDR vpcID zones Name baseDomain baseDomainPrefix publicZoneID
		privateZoneID localZoneID proxyAddr secureProxyAddr proxyPrivateSSHKey publicOnly proxyCA vpcCreatorAccountID clusterAccountID`)
	h.Equal(t, "the network and its names", []any{infra["vpcID"], infra["localZoneID"], infra["privateZoneID"], infra["baseDomain"], infra["zones"].([]any)[2]}, []any{
		out.Network.ID, out.DNS.LocalZoneID, out.DNS.PrivateZoneID, "clusters.internal", map[string]any{"name": "us-east-1c", "subnetID": out.Network.WorkerSubnets[2].ID},
	})
	iam := exported(b, "hosted-1", "hypershift-iam", "region profileName infraID issuerURL roles kmsKeyARN kmsProviderRoleARN")
	const role = "arn:aws:iam::123456789012:role/hosted-1-"
	h.Equal[any](t, "the profile", iam["profileName"], "hosted-1-worker")
	h.Equal[any](t, "the roles", iam["roles"], map[string]any{
		"ingressARN": role + "openshift-ingress", "imageRegistryARN": role + "openshift-image-registry", "storageARN": role + "aws-ebs-csi-driver-controller",
		"networkARN": role + "cloud-network-config-controller", "kubeCloudControllerARN": role + "cloud-controller",
		"nodePoolManagementARN": role + "node-pool", "controlPlaneOperatorARN": role + "control-plane-operator",
	})
}

func TestHyperShiftFilesOnAzure(t *testing.T) {
	b, _ := start(t)
	b.Apply(`{name: a, spec: {azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001}, dns: {baseDomain: example.com},
		identity: {issuerUrl: "https://oidc.example.com/a", preset: hypershift}}}`)
	out := b.Output("a")
	h.OK(t, schema(t, "outputs").Validate(decode[any](t, run(b, 0, "", "outputs a"))))
	iam := exported(b, "a", "hypershift-iam", "imageRegistry ingress file disk nodePoolManagement cloudProvider network controlPlaneOperator")
	h.Equal[any](t, "an identity", iam["nodePoolManagement"], map[string]any{"clientID": out.Identity.Roles["node-pool-mgmt"].ClientID})
	infra := exported(b, "a", "hypershift-infra", `baseDomain publicZoneID privateZoneID region resourceGroupName vnetID subnetID bootImageID infraID
		securityGroupID controlPlaneMIs dataPlaneIdentities workloadIdentities`)
	h.Equal(t, "the network and its identities", []any{infra["region"], infra["subnetID"], infra["securityGroupID"], infra["workloadIdentities"]},
		[]any{"eastus", out.Network.WorkerSubnets[0].ID, out.Network.SecurityGroupID, iam})
}

func TestAnUpThatFailsOrDiesPublishesNothing(t *testing.T) {
	b, cloud := start(t, "--retry-base", "1h", "--retry-max", "1h", "--stop-grace", "200ms")
	stackOutputs := func() any {
		return decode[any](t, string(h.Must(pulumi(b, "stack", "output", "--json", "--stack", "organization/berth/a").Output())(t)))
	}
	cluster := tiny("a", "identity: {roles: [{name: r, services: [eks.amazonaws.com]}]}")
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeRole, Error: "AccessDenied", Times: 1})
	b.Fails(b.Submit(cluster), "AccessDenied")
	h.Equal[any](t, "the stack's outputs before any success", stackOutputs(), map[string]any{})
	b.Apply(cluster)
	published := decode[any](t, run(b, 0, "", "outputs a"))
	agree := func(after string) {
		t.Helper()
		h.Equal(t, "the route after "+after, decode[any](t, run(b, 0, "", "outputs a")), published)
		h.Equal(t, "the stack after "+after, stackOutputs(), published)
	}

	// Pulumi deletes last, when the program has given it the outputs.
	const change = "{tags: {a: b}, identity: null}"
	cloud.Fault(sandbox.Fault{Op: sandbox.OpDelete, Type: aws.TypeRole, Error: "AccessDenied", Times: 1})
	b.Fails(h.Must(b.Propose("a", change, true))(t), "AccessDenied")
	agree("a failure")

	cloud.HangWrite(h.Delete, aws.TypeRole)
	id := h.Must(b.Propose("a", change, true))(t)
	h.Eventually(t, "the delete hangs", func() bool { return len(cloud.List().Of(aws.TypeRole)) == 0 })
	b.Restart()
	h.Must(b.Cancel(t.Context(), id))(t)
	b.Ends(id, status.Cancelled)
	agree("a kill and a cancel")
}

func TestEnvFormatIsOnlyTextToAShell(t *testing.T) {
	b, _ := start(t)
	b.Apply(`{name: a, spec: {azure: {location: eastus, subscription: 00000000-0000-0000-0000-000000000001}, tags: {note: "it's $(exit 3) ` + "`exit 4`" + `"}}}`)
	script := run(b, 0, "", "outputs a --format env") + `printf '%s\n' "$BERTH_TAGS" "$BERTH_NETWORK_WORKER_SUBNETS_ID" "$BERTH_INFRA_ID"`
	h.Equal(t, "the variables", string(h.Must(exec.CommandContext(t.Context(), "sh", "-euc", script).Output())(t)),
		"{\"note\":\"it's $(exit 3) `exit 4`\"}\n"+b.Output("a").Network.WorkerSubnets[0].ID+"\na\n")
	h.Equal(t, "the tags with -o", decode[map[string]string](t, run(b, 0, "", "outputs a --format env -o json"))["BERTH_TAGS"], "{\"note\":\"it's $(exit 3) `exit 4`\"}")
	h.Contains(t, run(b, 0, "", "outputs a --format hypershift-infra -o yaml"), "\nregion: eastus\n")
	_, err := b.Export(t.Context(), "a", "hypershift-iam")
	h.Refused(t, err, status.CodeNoPreset)
	_, err = b.Export(t.Context(), "a", "xml")
	h.Refused(t, err, status.CodeBadRequest)
}
