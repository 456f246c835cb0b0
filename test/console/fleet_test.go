//go:build browser

package console

import (
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/azure"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const names = "tbody strong a"

func TestTheFilterFindsWhatIsOnTheScreenAndIsKept(t *testing.T) {
	b := h.Start(t, h.NewLeanSandbox, "--retry-base", "1h", "--retry-max", "1h")
	cloud := b.Sandbox()
	b.Apply(small("drifter", "prod", ""))
	cloud.Set(cloud.List().Of(aws.TypeVPC).One(t), "tags.team", "checkout")
	b.Drift("drifter")
	long := strings.Repeat("x", 60)
	b.Apply(small("fine", "production, "+long+".example.com/"+long+": "+long, ""))
	b.Fails(b.Submit(stalling("lost", "dev")), status.ReasonWrongAccount)
	cloud.Fault(sandbox.Fault{Op: sandbox.OpCreate, Type: azure.TypeNetwork, Error: "AuthorizationFailed " + markup})
	b.Ends(b.Submit(`{name: denied, spec: {azure: {location: eastus, subscription: `+subscription+`}}}`), status.Failed)

	atBothWidths(t, func(t *testing.T, width int64) {
		page := open(t, b.URL, width)
		page.sees("Sandbox.", "Sign in")
		page.look("sign-in")
		page.signIn(h.Token)
		page.has(names, "lost", "denied", "drifter", "fine")
		h.Equal(t, "the cookie, as a script sees it", eval[string](page, "document.cookie"), "")
		page.look("fleet")
		for _, search := range [][]string{
			{"Drifted", "drifter"}, {"AuthorizationFailed", "denied"}, {"env", "lost", "drifter", "fine"}, {subscription, "denied"},
			{"Stalled=True", "lost"}, {markup}, {"needs a look", "drifter"}, {`,"`, "lost", "denied", "drifter", "fine"}, {"env=prod", "drifter"},
		} {
			page.fill("filter", search[0])
			page.has(names, search[1:]...)
		}
		page.sees("1 of 4 clusters")
		page.choose("drifter")
		page.sees("Conditions")
		page.choose("Fleet")
		page.has(names, "drifter")
		page.keys("/")
		h.Equal(t, "the field that / leads to", eval[string](page, "document.activeElement.id"), "filter")
		page.fill("filter", "")
		page.choose("1 Stalled")
		page.has(names, "lost")

		page.visit("#/clusters/denied", "virtual network pending")
		page.look("unfinished")
		page.choose("up")
		page.sees("AuthorizationFailed " + markup)
		page.look("failed")
		page.visit("#/clusters/"+url.PathEscape(markup), "Not available", markup)
		page.visit("#/nowhere/%zz", "There is no such page")
		page.look("not-available")
	})
}

func TestRedrawingKeepsScrollFocusUndoAndComposition(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		b.Fails(b.Submit(stalling("m-prod", "prod")), status.ReasonWrongAccount)
		page := signedIn(t, b.URL, width, h.Token)
		page.has(names, "m-prod")
		page.run("document.getElementById('filter').focus()")
		// Each step of the composition is followed by a redraw with other rows.
		for i, text := range []string{"p", "pr", "pro", "prod"} {
			h.Must(chromedp.Call(page.ctx, input.ImeSetComposition, input.ImeSetCompositionParams{Text: text, SelectionStart: int64(i + 1), SelectionEnd: int64(i + 1)}))(t)
			b.Fails(b.Submit(stalling("z-"+text, "prod")), status.ReasonWrongAccount)
			page.sees("z-" + text + " Stalled")
		}
		h.Must(chromedp.Call(page.ctx, input.InsertText, input.InsertTextParams{Text: "prod"}))(t)
		const typed = "document.getElementById('filter').value"
		h.Equal(t, "what was composed", eval[string](page, typed), "prod")
		page.keys(kb.Backspace)
		b.Fails(b.Submit(stalling("z-last", "prod")), status.ReasonWrongAccount)
		page.sees("z-last Stalled")
		page.run("document.execCommand('undo')")
		h.Equal(t, "the text after undoing", eval[string](page, typed), "prod")

		// The row with the focus changes its place, and its neighbours change theirs.
		page.reach("m-prod")
		page.run("window.chosen = document.activeElement")
		h.Must(b.Cancel(t.Context(), b.Submit(stalling("a-first", "prod"))))(t)
		page.sees("a-first")
		b.Destroy("z-p")
		page.lacks("z-p Stalled")
		h.Equal(t, "whether the focus has stayed", eval[bool](page, "document.activeElement === chosen"), true)

		long := "tags: {note: " + strings.Repeat("x", 250) + "}"
		b.Apply(small("wide", "dev", long))
		page.visit("#/clusters/wide", "Conditions")
		page.choose("Spec")
		page.keys(kb.Tab)
		page.run("window.chosen = document.activeElement; chosen.scrollLeft = 150")
		b.Change("wide", "{tags: {more: text}}")
		page.sees("generation 2", `"more": "text"`)
		h.Equal(t, "the focus and the sideways scroll", eval[[]any](page, "[document.activeElement === chosen, chosen.scrollLeft]"), []any{true, 150.0})
	})
}

func TestTheFleetHoldsTenThousandClustersAndAsksNothingWhileIdle(t *testing.T) {
	b := h.Start(t, h.NewLeanSandbox, "--drift-interval", "0")
	b.Apply(small("original", "dev", ""))
	b.Stock("original", 9_999)
	b.Fails(b.Submit(stalling("zz-lost", "dev")), status.ReasonWrongAccount)

	atBothWidths(t, func(t *testing.T, width int64) {
		between := startProxy(t, b)
		page := signedIn(t, between.URL, width, h.Token)
		page.sees("10,001 clusters", "10,000 Ready", "1 Stalled")
		first := page.texts(names)
		h.Equal(t, "the first page's length and start", []any{len(first), first[0], first[1]}, []any{50, "zz-lost", "c0"})
		page.run("document.querySelector('main .actions a').focus()")
		page.choose("Next page")
		page.sees("First page")
		page.lacks("zz-lost")
		page.fill("filter", "c999 shard=3")
		page.has(names, "c999", "c9991", "c9995")
		page.sees("3 of 10,001 clusters")

		// The stream's pulses measure the wait.
		const threePulses = `new Promise(done => { let n = 0; const s = new EventSource('v1/events?watch=pools');
			s.addEventListener('pulse', () => { if (++n === 3) { s.close(); done(true); } }); })`
		eval[bool](page, threePulses)
		asked := between.count("GET /v1/fleet")
		eval[bool](page, threePulses)
		h.Equal(t, "requests while nothing changed", between.count("GET /v1/fleet")-asked, 0)
		h.Equal(t, "requests for whole clusters", between.count("GET /v1/clusters"), 0)
	})
}
