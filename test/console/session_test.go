//go:build browser

package console

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const outOfDate = "and may be out of date"

func TestALostOrHungConnectionIsShownAndMended(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		b.Fails(b.Submit(stalling("a", "dev")), status.ReasonWrongAccount)
		between := startProxy(t, b)
		between.answer("/console/session", badGateway)
		page := open(t, between.URL, width)
		page.sees("Not connected", "A proxy answered in place of the server, with status 502")
		page.look("not-connected")
		between.answer("", nil)
		page.signIn(h.Token)
		page.has(names, "a")

		h.OK(t, syscall.Kill(b.PID(), syscall.SIGSTOP))
		page.sees("The server does not answer", outOfDate)
		page.look("stale")
		h.OK(t, syscall.Kill(b.PID(), syscall.SIGCONT))
		page.lacks(outOfDate)

		// The stream works, and only the page's own request fails.
		for _, c := range []struct {
			name, says string
			instead    func(w http.ResponseWriter, r *http.Request)
		}{{"hung", "The server does not answer", hang}, {"refused", "with status 502", badGateway}} {
			between.answer("/v1/fleet", c.instead)
			b.Submit(stalling(c.name, "dev"))
			page.sees(c.says, outOfDate)
			page.lacks("JSON")
			between.answer("", nil)
			page.sees(c.name + " Stalled")
			page.lacks(outOfDate)
		}

		page.choose("a")
		between.answer("/v1/clusters/a/refresh", badGateway)
		page.choose("Refresh")
		page.sees("The request may have been carried out all the same")
		page.choose("Dismiss")
		b.Kill()
		page.sees(outOfDate)
	})
}

func TestTabsShareASessionAndSayWhyItEnded(t *testing.T) {
	atBothWidths(t, func(t *testing.T, width int64) {
		b := h.Start(t, h.NewLeanSandbox)
		b.Fails(b.Submit(stalling("a", "dev")), status.ReasonWrongAccount)
		first := open(t, b.URL, width)
		first.sees("Use a token")
		first.keys("wrong\r")
		first.sees("That token is not valid")
		first.fill("token", "")
		first.signIn(h.Token)
		first.visit("#/clusters/a", "Repair")

		second := first.newTab()
		second.choose("Sign out")
		first.sees("Your session has ended")
		// This operator sees the cluster, and may not act in its account.
		second.signIn(token(b, "confined", access.Grant{Role: access.Operator, Accounts: []string{account}}))
		first.has("#who > span", "confined", "operator")
		first.sees("Conditions")
		first.has("[data-action]")

		second.visit("#/plans/new", "New plan")
		second.fill("document", "name: half-typed")
		h.OK(t, b.RevokeToken(t.Context(), "confined"))
		second.sees("Your session has ended")
		second.look("session-ended")
		second.signIn(h.Token)
		second.sees("New plan")
		const draft = "document.getElementById('document').value"
		h.Equal(t, "another person's draft", eval[string](second, draft), "")

		second.fill("document", "name: half-typed")
		first.choose("Sign out")
		second.sees("Your session has ended")
		second.signIn(h.Token)
		second.sees("New plan")
		h.Equal(t, "the same person's draft", eval[string](second, draft), "name: half-typed")
	})
}
