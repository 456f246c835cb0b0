//go:build browser

package console

import (
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestAnOperationIsLiveAndSaysWhoCancelledIt(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox, "--stop-grace", "1h")
		h.OK(t, b.Sandbox().SetLatency(t.Context(), 0.02))
		b.Sandbox().Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: aws.TypeEndpoint, Delay: time.Hour})
		page := signedIn(t, b.URL, width, operator(b))
		id := b.Submit(small("a", "dev", ""))
		queued := h.Must(b.Refresh(t.Context(), "a"))(t).ID
		page.visit("#/operations/"+id, "network-vpc", "create done", "network-s3", "create running")
		page.confirm("Cancel")
		page.has("h1", "up of a cancelling")
		page.sees("on-call has asked to cancel this")
		page.has("[data-action]")
		page.look("operation")

		page.visit("#/operations/"+queued, "refresh of a")
		page.confirm("Cancel")
		page.sees("on-call cancelled this")
		b.Ends(queued, status.Cancelled)
	})
}

func TestOrphansSayWhyAndWhatStaysAfterGivingUp(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox, "--delete-timeout", "1s", "--retry-max", "1h", "--retry-base", "1h")
		b.Apply(small("a", "dev", ""))
		vpc := b.Output("a").Network.ID
		b.Sandbox().DenyWrites(h.Delete, aws.TypeSubnet)
		b.Ends(b.Remove("a"), status.Failed)
		b.Ends(h.Must(b.RetryOrphans(t.Context(), "a", nil))(t).ID, status.Failed)

		page := signedIn(t, b.URL, width, token(b, "elsewhere", access.Grant{Role: access.Operator, Accounts: []string{"210987654321"}}))
		page.visit("#/orphans", "network-vpc")
		page.has("[data-action]")
		page.choose("Sign out")
		page.signIn(h.Token)
		page.sees("AWS · eu-west-1 · "+account, vpc, "UnauthorizedOperation could not delete subnet", "Blocked berth has not tried to delete it, since network-")
		page.look("orphans")
		page.choose("The operation that failed")
		page.has("h1", "destroy of a failed")
		page.choose("Orphans")
		page.confirm("Give up", vpc)
		page.sees("Left in the cloud", "may go on being billed", vpc)
		page.has("h1", "destroy of a left resources")
		page.look("left")
	})
}

func TestAQuestionEndsWithItsPageAndADoubleClickActsOnce(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		b.Apply(small("a", "dev", ""))
		between := startProxy(t, b)
		page := signedIn(t, between.URL, width, operator(b))
		page.choose("a")
		page.ask("Repair")
		page.run("history.back()")
		page.sees("1 cluster")
		page.has("dialog[open]")
		page.run("document.querySelector('dialog .primary').click()")

		page.choose("a")
		page.reach("Refresh")
		at := eval[[]float64](page, "(({x, y}) => [x + 5, y + 5])(document.activeElement.getBoundingClientRect())")
		h.OK(t, chromedp.Do(page.ctx, chromedp.MouseClickXY(at[0], at[1]), chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2))))
		page.has("h1", "refresh of a succeeded")

		// A slow answer gives an impatient user the time to press again.
		page.choose("a")
		between.answer("/v1/clusters/a/refresh", hang)
		page.choose("Refresh")
		page.keys(kb.Enter + kb.Enter)
		page.choose("Operations")
		page.sees("Newest first")
		h.Equal(t, "the requests that write", []int{between.count("POST /v1/clusters/a/repair"), between.count("POST /v1/clusters/a/refresh")}, []int{0, 2})
	})
}
