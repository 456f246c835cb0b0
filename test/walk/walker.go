package walk

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

// Walker takes steps on a server with an empty cloud. It fails the test at the first claim that is false, and at
// the first write of others' that is lost.
type Walker struct {
	t *testing.T
	b *h.Berth
	oracle
	ledger ledger
	// cloud is what the last look found.
	cloud survey
	taken int
	// mayLose is true from a consent or a deletion until an up succeeds. dismantled is the same for a deletion alone.
	mayLose, dismantled bool
}

// New prepares to take steps on a server.
func New(b *h.Berth) *Walker {
	return &Walker{t: b.T, b: b, oracle: oracle{tampered: map[fact]bool{}}, ledger: ledger{}}
}

// Take carries out a step, and returns the operations that it led to. berth is idle afterwards, and the cloud healed.
func (w *Walker) Take(s Step) (operations []api.Operation) {
	w.t.Helper()
	w.t.Logf("step %d: %s", w.taken, s)
	w.taken++
	for _, f := range s.Before {
		w.write(f)
	}
	if s.Tampering != nil {
		w.tamper(*s.Tampering)
	}
	w.arm(s)
	switch s.Action {
	case Apply:
		operations = w.apply(s)
	case Repair:
		operations = w.converge(s, h.Must(w.b.Repair(w.t.Context(), Name, client.RepairOptions{}))(w.t).ID, w.unfinished)
	case Refresh:
		operations = []api.Operation{w.b.Do(w.b.Refresh(w.t.Context(), Name))}
		w.judge(w.refreshSucceeded(w.look(), w.b.Cluster(Name).Status.Drift))
	case Rollout:
		operations = w.rollOut(s)
	case Delete:
		operations = []api.Operation{w.delete(s)}
	}
	w.b.Cloud.Heal()
	if w.uid != "" {
		w.audit()
	}
	return operations
}

// Everywhere gives a write of others' for every place that the cluster has. Of the two tags that they keep on
// each resource, one is removed in the even versions.
func (w *Walker) Everywhere(version int) []Foreign {
	places := placesIn(w.wanted)
	for i, place := range places {
		if version%2 == 1 || place.What != keptTags[w.wanted.Platform][1] {
			places[i].Version = version
		}
	}
	return places
}

func (w *Walker) look() survey {
	w.cloud = observe(w.b.Cloud.List())
	return w.cloud
}

func (w *Walker) judge(wrongs []string) {
	w.t.Helper()
	if len(wrongs) > 0 {
		w.t.Fatalf("after step %d:\n%s", w.taken-1, strings.Join(wrongs, "\n"))
	}
}

// audit checks the conditions and others' writes.
func (w *Walker) audit() {
	w.t.Helper()
	cloud := w.look()
	wrongs := slices.Concat(w.conditionsHold(cloud, w.b.Cluster(Name).Status.Conditions), w.ledger.losses(cloud.all))
	wanted := expect(w.wanted, w.uid, nil)
	for _, label := range w.ledger.forgetGone(cloud.all) {
		if !w.mayLose && wanted.count(label) > 0 {
			wrongs = append(wrongs, label+" was deleted without consent, with what others had written to it")
		}
	}
	w.judge(wrongs)
	if !w.unfinished {
		w.mayLose = false
		w.dismantled = false
	}
}

func (w *Walker) apply(s Step) []api.Operation {
	w.t.Helper()
	wasUnfinished := w.unfinished
	written, err := w.b.Put(w.t.Context(), Name, s.Cluster.document(), client.WriteOptions{})
	problem, _ := errors.AsType[*api.Problem](err)
	asked := problem != nil && problem.Code == status.ReasonDestructiveChange
	if !wasUnfinished && w.uid != "" && asked != w.wanted.loses(s.Cluster) {
		w.t.Fatalf("the change needs consent: %t, but berth answered %v", !asked, err)
	}
	w.wanted = s.Cluster
	if asked {
		written, err = w.consent()
	}
	h.OK(w.t, err)
	w.uid = written.Cluster.UID
	if written.OperationID == "" {
		if wasUnfinished {
			w.t.Fatal("applying the spec started nothing, although the last change is unfinished")
		}
		return nil
	}
	w.unfinished = true
	return w.converge(s, written.OperationID, wasUnfinished)
}

func (w *Walker) consent() (client.Written, error) {
	w.mayLose = true
	return w.b.Put(w.t.Context(), Name, w.wanted.document(), client.WriteOptions{AllowDestructive: true})
}

// converge sees an up or a repair through. A cancel takes back the consent for an unfinished change, so the
// operation that resumes the change may ask again.
func (w *Walker) converge(s Step, id string, resumes bool) []api.Operation {
	w.t.Helper()
	operations := w.pursue(s, id, func(failed api.Operation) bool {
		w.unfinished = true
		return resumes && failed.Error.Code == status.ReasonDestructiveChange
	})
	switch last := operations[len(operations)-1]; last.State {
	case status.Failed:
		return append(operations, w.converge(s, h.Must(w.consent())(w.t).OperationID, false)...)
	case status.Succeeded:
		w.judge(w.upSucceeded(w.look()))
		w.b.Expect(Name, status.Ready, status.True, "")
	default:
	}
	return operations
}

func (w *Walker) rollOut(s Step) []api.Operation {
	w.t.Helper()
	ctx := w.t.Context()
	rollout := h.Must(w.b.SetPlatformTags(ctx, encode(object{"tags": s.PlatformTags}), client.TagOptions{}))(w.t)
	w.platformTags = s.PlatformTags
	w.retagging = true
	var members []api.Member
	w.watch("the rollout reaches the cluster", func() bool {
		members = h.Must(w.b.Members(ctx, rollout.ID))(w.t)
		return len(members) != 1 || members[0].State != status.Pending
	})
	if len(members) != 1 || members[0].Operation == "" {
		w.t.Fatalf("the rollout does not retag the cluster: %+v", members)
	}
	operations := w.pursue(s, members[0].Operation, func(failed api.Operation) bool {
		return w.dismantled && failed.Error.Code == status.ReasonResourceMissing
	})
	w.watch("the rollout ends", func() bool {
		*rollout = h.Must(w.b.Rollout(ctx, rollout.ID))(w.t)
		return rollout.State != status.Running
	})
	if len(operations) == 1 && operations[0].State == status.Succeeded {
		h.Equal(w.t, "the state of the rollout", rollout.State, status.Succeeded)
	}
	if rollout.State == status.Succeeded || operations[len(operations)-1].State == status.Succeeded {
		w.judge(w.rolloutSucceeded(w.look()))
	}
	return operations
}

func (w *Walker) delete(s Step) api.Operation {
	w.t.Helper()
	id := w.b.Remove(Name)
	w.mayLose = true
	w.interfere(s, id)
	if s.Trouble == DeniedAndCancelled {
		w.cancel(id)
	} else {
		w.b.Cloud.Heal()
	}
	op := w.b.Await(id)
	w.t.Logf("the %s %s", op.Kind, op.State)
	if op.State == status.Cancelled && s.Trouble.cancels() {
		w.unfinished = w.b.Cluster(Name).Status.Conditions.Get(status.Ready).Status != status.True
		w.dismantled = w.unfinished
		return op
	}
	w.b.Succeeds(id)
	h.Equal(w.t, "what is left in the cloud", w.b.Cloud.List().IDs(), nil)
	w.b.Tidy()
	w.oracle = oracle{wanted: w.wanted, platformTags: w.platformTags, tampered: map[fact]bool{}}
	clear(w.ledger)
	if s.Trouble.cancels() {
		w.t.Log("the cancel came too late, so the cluster is made again")
		w.b.Cloud.Heal()
		w.apply(Step{Action: Apply, Cluster: w.wanted})
	}
	return op
}

// write makes one of others' writes, if its resource existed at the last look.
func (w *Walker) write(f Foreign) {
	w.t.Helper()
	r, exists := w.cloud.byLabel[f.Label]
	s, isSlot := slots[f.What]
	if isSlot {
		// The whole property is written, so it must be current.
		r, exists = observe(w.b.Cloud.List()).byLabel[f.Label]
	}
	if !exists {
		w.t.Logf("there is no %s to write to", f.Label)
		return
	}
	switch value := w.ledger.note(f, r); {
	case isSlot:
		h.OK(w.t, w.b.Sandbox().Cloud.Set(w.t.Context(), r.ID, object{s.path[0]: s.with(r.Properties, value)}))
	case value == nil:
		w.b.Cloud.Untag(r, f.What)
	default:
		w.b.Cloud.Set(r, "tags."+f.What, fmt.Sprint(value))
	}
}

func (w *Walker) tamper(t Tampering) {
	w.t.Helper()
	r, exists := w.cloud.byLabel[t.Label]
	property := "tags.team"
	switch {
	case !exists:
		w.t.Logf("there is no %s to tamper with", t.Label)
		return
	case t.What == tamperTag:
		w.b.Cloud.Set(r, property, "intruders")
	case t.What == tamperUntag:
		w.b.Cloud.Untag(r, "team")
	case w.wanted.Platform == Azure:
		property = "trust"
		w.b.Cloud.Set(r, "subject", subject(fmt.Sprint(intruder, w.taken)))
	default:
		property = "trust"
		w.b.Cloud.Set(r, "assumeRolePolicy", string(encode(object{"Version": "2012-10-17", "Statement": []object{{
			"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": object{"Federated": providerARN},
			"Condition": object{"StringEquals": object{issuer + ":aud": awsAudience}},
		}}})))
	}
	w.tampered[fact{t.Label, property}] = false
}
