//go:build emulated

package emulated

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const (
	infrastructure = "apiVersion: config.openshift.io/v1\nkind: Infrastructure\nmetadata: {name: cluster}\n"
	controller     = "apiVersion: networking.olm.openshift.io/v1\nkind: AWSLoadBalancerController\nmetadata: {name: cluster}\n"
	account        = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: velero, namespace: default, annotations: {theirs: kept}}}"
	configMap      = "{apiVersion: v1, kind: ConfigMap, metadata: {name: berth-a, namespace: clusters}}"
	binding        = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: 'berth:managedcluster:a:work', namespace: a}}"
	clusterBinding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: 'berth:managedcluster:a'}}"
	roleAnnotation = "eks.amazonaws.com/role-arn"

	// As in the operator's own definition, the tags are a list that is merged by key.
	controllerSchema = `{type: object, properties: {subnetTagging: {type: string}, additionalResourceTags: {type: array, maxItems: 24,
		x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [key],
		items: {type: object, required: [key, value], properties: {key: {type: string}, value: {type: string}}}}}}`
	oneZone = "aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a], egress: None}"
)

type pair struct{ Key, Value string }

// object has the fields that these tests read, of any kind.
type object struct {
	Metadata struct{ Annotations map[string]string }
	Data     map[string]string
	Spec     struct {
		SubnetTagging          string
		AdditionalResourceTags []pair
	}
	RoleRef  struct{ Name string }
	Subjects []struct{ Kind, Name string }
}

func (k *apiServer) get(text string) (o object) {
	k.t.Helper()
	h.Equal(k.t, "the existence of "+text, k.read(text, &o), true)
	return o
}

func namespace(name string) string {
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}"
}

func startWithKubernetes(t *testing.T, cloud h.NewCloud, flags ...string) (*h.Berth, *apiServer) {
	t.Parallel()
	k := newAPIServer(t)
	return h.Start(t, cloud, append(flags, "--lease", "10s", "--retry-base", "1s", "--retry-max", "3s", "--kubeconfig", k.kubeconfig)...), k
}

func TestInfrastructureTagsReachTheLoadBalancer(t *testing.T) {
	b, k := startWithKubernetes(t, newMoto, "--infrastructure-context", "management")
	b.Apply("name: a\nspec: {" + oneZone + ", endpointAccess: Private, tags: {team: mine}}")
	reaches := func(edit func(), want map[string]string) {
		t.Helper()
		before := len(h.Must(b.Rollouts(t.Context()))(t))
		edit()
		var rollouts []api.Rollout
		h.Eventually(t, "a new rollout has ended", func() bool {
			rollouts = h.Must(b.Rollouts(t.Context()))(t)
			return len(rollouts) > before && rollouts[0].State != status.Running
		})
		h.Equal(t, "rollouts started, and clusters retagged", []int{len(rollouts) - before, rollouts[0].Succeeded}, []int{1, 1})
		var got []map[string]string
		for _, balancer := range b.Cloud.List().Of(aws.TypeLoadBalancer) {
			tags := balancer.Properties.Tags()
			for _, own := range []string{"Name", "berth-uid", "berth-resource", "kubernetes.io/cluster/" + b.Output("a").InfraID} {
				delete(tags, own)
			}
			got = append(got, tags)
		}
		h.Equal(t, "the two load balancers' tags", got, []map[string]string{want, want})
	}
	tagged := func(list string) func() {
		return func() {
			k.apply(infrastructure+"status: {platformStatus: {type: AWS, aws: {resourceTags: "+list+"}}}", "status")
		}
	}
	k.define("config.openshift.io", "Infrastructure", "{type: object}")
	k.apply(infrastructure)
	reaches(tagged("[{key: team, value: theirs}, {key: stage, value: one}, {key: old, value: x}]"), map[string]string{"team": "mine", "stage": "one", "old": "x"})
	_, err := b.SetPlatformTags(t.Context(), []byte("{}"), client.TagOptions{})
	h.Refused(t, err, status.CodeManagedElsewhere)

	// Neither a missing object nor a server that is down may start a rollout of no tags.
	reaches(func() {
		k.remove(infrastructure)
		k.stop()
		b.Restart()
		h.Equal(t, "the tags while they cannot be read", h.Must(b.PlatformTags(t.Context()))(t).AWS["stage"], "one")
		k.start()
		k.apply(infrastructure)
		tagged("[{key: stage, value: two}]")()
	}, map[string]string{"team": "mine", "stage": "two"})

	reaches(func() { k.apply(infrastructure+"status: {platform: AWS}", "status") }, map[string]string{"team": "mine"})
	b.Steady("a")
}

func TestOutputsReachKubernetesOnceItsObjectsExist(t *testing.T) {
	b, k := startWithKubernetes(t, newMoto)
	b.Apply("name: a\nspec: {" + oneZone + `, loadBalancerController: true, tags: {team: one, old: x},
		identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: backups, serviceAccounts: [default/velero]}]},
		hub: {driver: csr, context: hub}, kubernetes: {management: {context: management, namespace: clusters}, workload: {context: workload}}}`)
	b.Expect("a", status.Ready, status.True, "")
	b.Expect("a", status.KubernetesSynced, status.False, status.ReasonAwaitingObject)
	h.Equal(t, "a service account was made", k.read(account, &object{}), false)

	k.define("networking.olm.openshift.io", "AWSLoadBalancerController", controllerSchema)
	for _, text := range []string{controller + "spec: {subnetTagging: Auto}", account, namespace("clusters"), namespace("a")} {
		k.apply(text)
	}
	b.Becomes("a", status.KubernetesSynced)
	h.Equal(t, "the account's role", k.get(account).Metadata.Annotations[roleAnnotation], b.Cloud.List().Of(aws.TypeRole).One(t).Properties.Text("arn"))
	h.Equal(t, "the controller's tags", k.get(controller).Spec.AdditionalResourceTags, []pair{{"old", "x"}, {"team", "one"}})

	h.Equal(t, "a binding exists before acceptance", k.read(binding, &object{}), false)
	b.Do(b.Accept(t.Context(), "a"))
	h.Equal(t, "the bound role and group", []string{k.get(binding).RoleRef.Name, k.get(clusterBinding).Subjects[0].Name},
		[]string{"open-cluster-management:managedcluster:work", "system:open-cluster-management:a"})
	b.Do(b.Deny(t.Context(), "a"))
	h.Equal(t, "a binding exists after denial", k.read(binding, &object{}) || k.read(clusterBinding, &object{}), false)

	b.Change("a", "{tags: {team: two, old: null}}")
	h.Equal(t, "the controller's tags", k.get(controller).Spec.AdditionalResourceTags, []pair{{"team", "two"}})
	var outputs api.Outputs
	h.OK(t, json.Unmarshal([]byte(k.get(configMap).Data["outputs.json"]), &outputs))
	h.Equal(t, "the ConfigMap", outputs, b.Output("a"))

	state := string(h.Must(os.ReadFile(b.StatePath(cloud.ObjectsStack("a"))))(t))
	h.Contains(t, state, "berth-a")
	h.Equal(t, "the state holds the kubeconfig's token or server", strings.Contains(state, kubeToken) || strings.Contains(state, ":"+k.port), false)

	b.Destroy("a")
	h.Equal(t, "the ConfigMap is left", k.read(configMap, &object{}), false)
	h.Equal(t, "the account's annotations", k.get(account).Metadata.Annotations, map[string]string{"theirs": "kept"})
	left := k.get(controller).Spec
	h.Equal(t, "the controller's own field", left.SubnetTagging, "Auto")
	h.Equal(t, "the controller's tags", left.AdditionalResourceTags, nil)
}

func TestKubernetesThatGoesAwayHoldsUpNothing(t *testing.T) {
	b, k := startWithKubernetes(t, newMoto)
	k.apply(namespace("clusters"))
	k.apply(namespace("a"))
	k.apply(account)
	b.Apply("name: a\nspec: {" + oneZone + `, hub: {driver: csr, context: hub},
		identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: backups, serviceAccounts: [default/velero]}]},
		kubernetes: {management: {context: management, namespace: clusters}, workload: {context: workload}}}`)
	b.Expect("a", status.KubernetesSynced, status.True, "")

	k.remove(account)
	k.apply(account)
	b.Drift("a")
	h.Eventually(t, "an account that was made again is annotated", func() bool { return k.get(account).Metadata.Annotations[roleAnnotation] != "" })

	k.stop()
	b.Change("a", "{tags: {team: one}}")
	b.Expect("a", status.KubernetesSynced, status.False, status.CodeUnreachable)
	k.start()
	b.Becomes("a", status.KubernetesSynced)
	h.Contains(t, k.get(configMap).Data["outputs.json"], "team=one")

	b.Do(b.Accept(t.Context(), "a"))
	k.stop()
	var left []string
	for _, r := range b.Fails(b.Remove("a"), status.CodeUnreachable).Left {
		left = append(left, r.ID)
	}
	h.Contains(t, strings.Join(left, "; "), "ConfigMap clusters/berth-a in context management", "ServiceAccount default/velero in context workload")
	h.Equal(t, "what is left in the cloud", b.Cloud.List().IDs(), nil)
	h.Equal(t, "orphaned bindings", len(h.Must(b.Orphans(t.Context()))(t)[0].Resources), 3)
	k.start()
	h.Eventually(t, "the orphans are gone", func() bool { return len(h.Must(b.Orphans(t.Context()))(t)) == 0 })
	h.Equal(t, "an object is left", k.read(binding, &object{}) || k.read(clusterBinding, &object{}) || k.read(configMap, &object{}), false)
}

func TestARestoredDatabaseDeletesNoObjectForLackOfKnowledge(t *testing.T) {
	b, k := startWithKubernetes(t, newMoto)
	for _, text := range []string{namespace("clusters"), namespace("a"), account} {
		k.apply(text)
	}
	const base = "name: a\nspec: {" + oneZone + `, hub: {driver: csr, context: hub},
		identity: {issuerUrl: 'https://oidc.example.com/a', roles: [{name: backups, serviceAccounts: [default/velero]}]},
		kubernetes: {management: {context: management, namespace: clusters}`
	const current = base + ", workload: {context: workload}}}"
	database := filepath.Join(b.DataDir, "berth.db")
	b.Apply(base + "}}")
	h.OK(t, b.End(syscall.SIGTERM))
	backup := h.Must(os.ReadFile(database))(t)
	b.Restart()
	b.Apply(current)
	b.Do(b.Accept(t.Context(), "a"))
	outputs := k.get(configMap).Data["outputs.json"]
	h.OK(t, b.End(syscall.SIGTERM))
	h.OK(t, os.WriteFile(database, backup, 0o600))
	b.Restart()

	// The restored record knows neither the service account nor the bindings.
	b.Becomes("a", status.Stalled)
	b.Fails(b.Submit(strings.Replace(current, "us-east-1a", "us-east-1a, us-east-1z", 1)), status.ReasonUnresolvable)
	intact := func() {
		t.Helper()
		h.Equal(t, "the ConfigMap", k.get(configMap).Data["outputs.json"], outputs)
		h.Contains(t, k.get(account).Metadata.Annotations[roleAnnotation], ":role/a-backups")
	}
	intact()
	h.Equal(t, "the binding's role", k.get(binding).RoleRef.Name, "open-cluster-management:managedcluster:work")

	b.Do(b.Deny(t.Context(), "a"))
	h.Equal(t, "a binding exists after denial", k.read(binding, &object{}) || k.read(clusterBinding, &object{}), false)
	intact()
}
