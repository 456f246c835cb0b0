package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// crashAt kills the server while the create of a type has taken effect but is unanswered.
func crashAt(b *h.Berth, typ, cluster string) (id string) {
	before := b.Cloud.Hung()
	b.Cloud.HangCreate(typ)
	id = b.Submit(cluster)
	h.Eventually(b.T, "the create hangs", func() bool { return b.Cloud.Hung() > before })
	b.Kill()
	h.Eventually(b.T, "the run is dead", func() bool { return len(b.Processes("")) == 0 })
	return id
}

func TestAcceptedRequestIsCarriedOutAfterAKill(t *testing.T) {
	b, cloud := start(t)
	id := b.Submit(small("a", ""))
	b.Restart()
	b.Succeeds(id)
	h.Equal(t, "VPCs", len(cloud.List().Of(aws.TypeVPC)), 1)
}

func TestPluginThatOutlivesServerAndSupervisorIsKilledFirst(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Delay: time.Hour, Times: 1})
	id := b.Submit(small("a", ""))
	began(b, id, aws.TypeVPC)
	// Frozen first, the supervisor cannot clean up when the server goes.
	supervisor, plugin := b.Processes("__supervise")[0], b.Processes("__sandbox-provider")[0]
	h.OK(t, syscall.Kill(supervisor, syscall.SIGSTOP))
	b.Kill()
	h.OK(t, syscall.Kill(supervisor, syscall.SIGKILL))
	h.OK(t, syscall.Kill(plugin, 0))
	cloud.Heal()
	b.Restart()
	b.Succeeds(id)
	b.Tidy()
	h.Equal(t, "VPCs", len(cloud.List().Of(aws.TypeVPC)), 1)
}

func TestFrozenServersRunIsKilledByItsSupervisor(t *testing.T) {
	b, cloud := start(t)
	cloud.HangCreate(aws.TypeVPC)
	id := b.Submit(small("a", ""))
	h.Eventually(t, "the create hangs", func() bool { return cloud.Hung() == 1 })
	h.OK(t, syscall.Kill(b.PID(), syscall.SIGSTOP))
	h.Eventually(t, "the run is dead", func() bool { return len(b.Processes("")) == 0 })
	h.OK(t, syscall.Kill(b.PID(), syscall.SIGCONT))
	b.Succeeds(id)
	h.Equal(t, "VPCs", len(cloud.List().Of(aws.TypeVPC)), 1)
}

func TestInterruptedUpdateIsSettledByRefresh(t *testing.T) {
	b, cloud := start(t)
	const role = "identity: {roles: [{name: r, services: [%s.amazonaws.com]}]}"
	b.Apply(small("a", fmt.Sprintf(role, "ec2")))
	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: aws.TypeVPC, Hang: true, Times: 1})
	b.Submit(small("a", fmt.Sprintf(role, "eks")+", tags: {a: b}")) // Tags alone would start no provider.
	h.Eventually(t, "the update has taken effect", func() bool { return len(cloud.Writes(sandbox.OpUpdate, aws.TypeVPC)) == 1 })
	b.Restart()
	// The state never saw the tag, so only a refresh can tell that there is one to remove.
	b.Apply(small("a", fmt.Sprintf(role, "ec2")))
	h.Equal(t, "resources with the tag", cloud.List().With("tags.a", "b").IDs(), nil)
}

func TestPersonsLockIsLeftAloneAndNamed(t *testing.T) {
	b, _ := start(t)
	b.Apply(small("a", ""))
	lock := filepath.Join(b.DataDir, "state", ".pulumi", "locks", "organization", "berth", "a", "theirs.json")
	h.OK(t, os.MkdirAll(filepath.Dir(lock), 0o700))
	h.OK(t, os.WriteFile(lock, fmt.Appendf(nil, `{"pid": 1, "username": "operator", "hostname": %q, "timestamp": %q}`,
		h.Must(os.Hostname())(t), time.Now().Format(time.RFC3339)), 0o600))
	h.Contains(t, b.Fails(b.Submit(small("a", "tags: {a: b}")), status.ReasonStackLocked).Error.Message, "operator@", "pid 1")
	h.Equal(t, "locks", b.Locks(), []string{lock})
	h.OK(t, os.Remove(lock))
	b.Becomes("a", status.Ready)
}

func TestCancelFinishesStepsInFlightAndIsNotRetried(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Delay: 3 * time.Second})
	id := b.Submit(small("a", ""))
	began(b, id, aws.TypeVPC)
	h.Must(b.Cancel(t.Context(), id))(t)
	b.Ends(id, status.Cancelled)
	b.Tidy()
	h.Equal(t, "what was made", []int{len(cloud.List().Of(aws.TypeVPC)), len(cloud.List().Of(aws.TypeNAT))}, []int{1, 0})
	b.Restart()
	b.Do(b.Refresh(t.Context(), "a"))
	b.Expect("a", status.Ready, status.False, status.ReasonCancelled)
	b.Expect("a", status.Reconciling, status.False, status.ReasonIdle)
	b.Apply(small("a", ""))
	h.Equal(t, "VPCs", len(cloud.List().Of(aws.TypeVPC)), 1)
}

func TestCancelOfAHungCreateAdoptsItAfterTheGrace(t *testing.T) {
	b, cloud := start(t, "--stop-grace", "500ms")
	cloud.HangCreate(aws.TypeVPC)
	id := b.Submit(small("a", ""))
	h.Eventually(t, "the create hangs", func() bool { return cloud.Hung() == 1 })
	h.Must(b.Cancel(t.Context(), id))(t)
	b.Ends(id, status.Cancelled)
	b.Tidy()
	h.Contains(t, run(b, 0, "", "resources a"), append(cloud.List().IDs(), cloud.List().Of(aws.TypeVPC).One(t).ID)...)
	b.Destroy("a")
}

func TestAnAttributesFileThatACrashLeftEmptyDoesNotBlockTheStack(t *testing.T) {
	b, _ := start(t)
	b.Apply(tiny("a", ""))
	h.Equal(t, "the attributes that berth's own runs wrote", h.Must(filepath.Glob(b.StatePath("a")+"*.attrs"))(t), nil)
	for _, path := range []string{b.StatePath("a"), filepath.Join(b.DataDir, "state", ".pulumi", "meta.yaml")} {
		h.OK(t, os.WriteFile(path+".attrs", nil, 0o600))
	}
	b.Change("a", "{tags: {a: b}}")
}

func TestSigtermFinishesStepsInFlightUnderTheLease(t *testing.T) {
	b, cloud := start(t)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeVPC, Delay: 6 * time.Second})
	id := b.Submit(small("a", ""))
	began(b, id, aws.TypeVPC)
	h.OK(t, b.End(syscall.SIGTERM))
	b.Tidy()
	h.Contains(t, string(h.Must(os.ReadFile(b.StatePath("a")))(t)), cloud.List().Of(aws.TypeVPC).One(t).ID)
	b.Restart()
	h.Equal(t, "attempts", b.Succeeds(id).Attempt, 1)
}

// restore puts back the database of a backup, or with "" loses it. The server is stopped for it.
func restore(b *h.Berth, backup string) {
	b.Kill()
	for _, path := range h.Must(filepath.Glob(filepath.Join(b.DataDir, "berth.db*")))(b.T) {
		h.OK(b.T, os.Remove(path))
	}
	if backup != "" {
		h.OK(b.T, os.WriteFile(filepath.Join(b.DataDir, "berth.db"), []byte(backup), 0o600))
	}
	b.Restart()
}

func backUp(b *h.Berth) string {
	h.OK(b.T, b.End(syscall.SIGTERM))
	defer b.Restart()
	return string(h.Must(os.ReadFile(filepath.Join(b.DataDir, "berth.db")))(b.T))
}

// spoke is a cheap cluster that registers with a hub.
func spoke() string {
	return tiny("spoke", `identity: {issuerUrl: 'https://oidc.example.com/spoke'}, hub: {clusterArn: 'arn:aws:eks:us-east-1:123456789012:cluster/hub',
		managedClusterArn: 'arn:aws:eks:us-east-1:123456789012:cluster/spoke'}`)
}

func hubEntries(b *h.Berth) int { return len(b.Cloud.List().Of(aws.TypeAccessEntry)) }

// tokenWorks reports whether a client's token is taken. It asks the server that b now is.
func tokenWorks(b, holder *h.Berth) bool {
	_, err := (&client.Client{URL: b.URL, Token: holder.Token}).Whoami(b.T.Context())
	if err != nil {
		h.Refused(b.T, err, status.CodeUnauthorized)
	}
	return err == nil
}

func TestRestoredDatabaseRunsNothingButADenialUntilASpecIsApplied(t *testing.T) {
	b, cloud := start(t, "--auto-approve-arn", ".*")
	b.Apply(spoke())
	ci := as(b, "ci", "--role operator")
	backup := backUp(b)
	const zones = "{network: {zones: [us-east-1a, us-east-1b]}}"
	b.Change("spoke", zones)
	outputs, writes := b.Output("spoke"), len(cloud.Writes("", ""))
	restore(b, backup)

	stalls := func(op api.Operation, err error) {
		t.Helper()
		h.OK(t, err)
		b.Fails(op.ID, status.ReasonDatabaseBehind)
		b.Expect("spoke", status.Stalled, status.True, status.ReasonDatabaseBehind)
	}
	stalls(b.Repair(t.Context(), "spoke", client.RepairOptions{}))
	stalls(b.Repair(t.Context(), "spoke", client.RepairOptions{}))
	h.Equal(t, "a named token works", tokenWorks(b, ci), false)
	run(b, 0, "", "tokens confirm ci")
	stalls(b.Accept(t.Context(), "spoke"))
	stalls(b.Delete(t.Context(), "spoke", client.DeleteOptions{}))
	h.Equal(t, "the operation of a change of policies", h.Must(b.Propose("spoke", "{driftPolicy: Repair}", false))(t), "")
	b.Fails(h.Must(b.Propose("spoke", "{tags: {a: b}}", false))(t), status.ReasonDatabaseBehind)
	h.Equal(t, "clusters that a rollout skips", rests(b, setTags(b, "{tags: {fleet: one}}"), status.Succeeded).Skipped, 1)
	h.Equal(t, "writes", len(cloud.Writes("", "")), writes)
	h.Equal(t, "the outputs", b.Output("spoke"), outputs)
	h.Equal(t, "the confirmed token works", tokenWorks(b, ci), true)

	b.Do(b.Deny(t.Context(), "spoke"))
	h.Equal(t, "access entries, and writes", []int{hubEntries(b), len(cloud.Writes("", "")) - writes}, []int{0, 2})
	b.Expect("spoke", status.Stalled, status.True, status.ReasonDatabaseBehind)

	b.Apply(strings.Replace(spoke(), "[us-east-1a]", "[us-east-1a, us-east-1b]", 1))
	h.Equal(t, "the network", b.Output("spoke").Network, outputs.Network)
	h.Equal(t, "access entries", hubEntries(b), 0)
}

func TestNoRestoreUndoesADenialOrARevocation(t *testing.T) {
	b, _ := start(t, "--auto-approve-arn", ".*")
	b.Apply(spoke())
	b.Change("spoke", "{driftPolicy: Repair}")
	b.Change("spoke", "{driftPolicy: Report}")
	leaked, kept := as(b, "leaked", "--role admin"), as(b, "kept", "--role viewer")
	accepted := backUp(b)
	b.Do(b.Deny(t.Context(), "spoke"))
	denied := backUp(b)
	run(b, 0, "", "tokens revoke leaked")

	// The revocation is all that this backup lacks.
	restore(b, denied)
	h.Equal(t, "tokens that work", []bool{tokenWorks(b, leaked), tokenWorks(b, kept)}, []bool{false, false})
	h.Contains(t, run(b, 0, "", "tokens"), "kept", "suspended")
	run(b, 0, "", "tokens confirm --all")
	b.Restart()
	h.Equal(t, "tokens that work once confirmed", []bool{tokenWorks(b, leaked), tokenWorks(b, kept)}, []bool{false, true})

	staysDenied := func(options client.RepairOptions) {
		t.Helper()
		b.Do(b.Repair(t.Context(), "spoke", options))
		b.Expect("spoke", status.HubRegistered, status.False, status.ReasonDenied)
		h.Equal(t, "access entries", hubEntries(b), 0)
	}
	restore(b, accepted)
	staysDenied(client.RepairOptions{})
	restore(b, "")
	b.Fails(b.Submit(spoke()), status.ReasonUnknownStack)
	staysDenied(client.RepairOptions{Adopt: true})

	// The adopted stack had seen more generations than the new record, which must not hide a later restore.
	adopted := backUp(b)
	b.Change("spoke", "{deletionProtection: true}")
	restore(b, adopted)
	b.Fails(b.Remove("spoke"), status.ReasonDatabaseBehind)
}
