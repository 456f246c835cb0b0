package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-infra/berth/automation/internal/lifecycle"
	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/cloud/inspect"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// attachment is something that others have attached to one of the cluster's resources.
type attachment struct {
	inspect.Attachment
	host    lifecycle.Node
	account inspect.Account
}

func (t attachment) String() string { return t.Noun + " " + t.Label }

func (t attachment) hostName() string {
	return fmt.Sprintf("%s %s (%s)", cloud.KindOf(t.host.Type).Noun, t.host.Name, t.host.ID)
}

// step is the attachment's removal.
func (t attachment) step() status.Step {
	return status.Step{Op: status.OpDelete, Type: t.Type, Name: t.host.Name + "/" + t.Label, ID: t.ID}
}

func (t attachment) drift() status.Drift {
	path := status.PathPermits
	if t.Trusts || t.Consumer != "" {
		path = status.PathTrusts
	}
	return status.Drift{
		Type: t.Type, Name: t.host.Name, ID: t.ID, Kind: status.DriftAdded, Properties: []status.Property{{Path: path, Got: t.Label}},
		Message: fmt.Sprintf("%s has the %s, which the spec does not grant", t.hostName(), t),
	}
}

// ownedIDs holds, in lower case, every ID under which the cloud may list one of the cluster's resources. It keeps
// the IDs of what this attempt has deleted, since the cloud's lists lag.
func (a *attempt) ownedIDs() map[string]bool {
	if a.ownIDs == nil {
		a.ownIDs = map[string]bool{}
	}
	for _, n := range a.state.Nodes() {
		for _, id := range []string{n.ID, n.ARN, a.inspector.AttachmentID(n.Type, a.state.Inputs(n))} {
			a.ownIDs[strings.ToLower(id)] = true
		}
	}
	a.ownIDs[strings.ToLower(a.in.Spec.Network.ID)] = true // A zone is associated with the cluster's network, even if that network is borrowed.
	delete(a.ownIDs, "")
	return a.ownIDs
}

// attachmentLister is one of a Surveyor's lists.
type attachmentLister func(inspect.Account, context.Context, cloud.Resource) ([]inspect.Attachment, error)

// attachedTo lists others' attachments to some resources, with a failure for each that it could not ask about.
func (a *attempt) attachedTo(ctx context.Context, hosts []lifecycle.Node, list attachmentLister) (found []attachment, failed Failures) {
	ctx, cancel := forCloud(ctx)
	defer cancel()
	accounts := make([]inspect.Account, len(hosts))
	for i, host := range hosts {
		account, failure := a.accountOf(ctx, host)
		if failure != nil {
			failed = failed.with(*failure)
		}
		accounts[i] = account
	}
	lists := make([][]inspect.Attachment, len(hosts))
	errs := concurrently(len(hosts), func(i int) (err error) {
		if accounts[i] != nil {
			lists[i], err = list(accounts[i], ctx, hosts[i].Resource)
		}
		return err
	})
	own := a.ownedIDs()
	for i, host := range hosts {
		if errs[i] != nil {
			failed = append(failed, *inspect.Failed(errs[i], host.Part, host.Name, "list what is attached to "+cloud.KindOf(host.Type).Noun+" "+host.Name))
		}
		for _, item := range lists[i] {
			// The rules that an adopted security group came with go with it.
			cameWithHost := item.Contained && cloud.ContainsFold(cloud.OrZero(a.owned().Resolved).Tolerated, item.ID)
			if !own[strings.ToLower(item.ID)] && !cameWithHost {
				found = append(found, attachment{Attachment: item, host: host, account: accounts[i]})
			}
		}
	}
	return found, failed
}

// grants lists what others have attached to the resources of r, and that gives more access than r does.
func (a *attempt) grants(ctx context.Context, r *spec.Resolved) ([]attachment, error) {
	hosts := slices.DeleteFunc(a.state.Nodes(), func(n lifecycle.Node) bool {
		return n.Replaced || !r.Declares(n.Part) || cloud.IsPublicTable(r, n.Name)
	})
	found, failed := a.attachedTo(ctx, hosts, inspect.Account.Grants)
	if len(failed) > 0 {
		return nil, failed
	}
	return slices.DeleteFunc(found, func(t attachment) bool {
		return t.host.IsService() && admits(r, t) || cloud.ContainsFold(r.Tolerated, t.ID)
	}), nil
}

// admits reports whether r lets a connection's account into its service. The cloud does not say which of
// the account's principals connected.
func admits(r *spec.Resolved, connection attachment) bool {
	i := slices.IndexFunc(r.Services, func(s spec.ResolvedService) bool { return cloud.LinkName(s.Name).Service() == connection.host.Name })
	return i < 0 || slices.ContainsFunc(r.Services[i].Principals, func(principal string) bool {
		return strings.EqualFold(principal, connection.Consumer) || policy.AccountOf(principal).ID == connection.Consumer
	})
}

// additions is the drift that no provider sees: others' grants, and strays.
func additions(grants []attachment, strays []stray) (drift []status.Drift) {
	for _, grant := range grants {
		drift = append(drift, grant.drift())
	}
	for _, s := range strays {
		drift = append(drift, s.drift())
	}
	return drift
}

// detach removes others' grants, as steps of the operation.
func (a *attempt) detach(ctx context.Context, grants []attachment) error {
	for _, grant := range grants {
		if err := a.noteStep(status.EventStepStarted, grant.step()); err != nil {
			return err
		}
		bounded, cancel := forCloud(ctx)
		err := grant.account.Detach(bounded, grant.host.Resource, grant.Attachment)
		cancel()
		if err != nil {
			if err := a.noteStep(status.EventStepFailed, grant.step()); err != nil {
				return err
			}
			return inspect.Failed(err, grant.host.Part, grant.host.Name, fmt.Sprintf("remove the %s from %s", grant, grant.host.Name))
		}
		if err := a.noteStep(status.EventStepDone, grant.step()); err != nil {
			return err
		}
	}
	return nil
}

// detachAll frees resources that are about to be deleted of what others have attached. If it cannot, it only
// warns: if the attachment matters to the cloud, the delete fails and says why.
func (a *attempt) detachAll(ctx context.Context, toDelete []lifecycle.Node) error {
	hosts := slices.DeleteFunc(slices.Clone(toDelete), func(n lifecycle.Node) bool { return !cloud.KindOf(n.Type).Attachable })
	grants, failed := a.attachedTo(ctx, hosts, inspect.Account.Grants)
	for _, grant := range grants {
		failed = append(failed, FailuresOf(a.detach(ctx, []attachment{grant}))...)
	}
	for _, failure := range failed {
		if err := a.warn("%s", failure.Message); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) noteStep(event status.EventType, step status.Step) error {
	return UpdateQueue(a.Record, func(queue *lifecycle.Queue, op *lifecycle.Operation) {
		queue.Emit(a.now(), op, status.Event{Type: event, Step: &step})
	})
}
