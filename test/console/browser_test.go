//go:build browser

// Package console tests the web console in headless Chromium, on a desk and on a phone.
package console

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	h "github.com/berth-infra/berth/test/harness"
)

func TestMain(m *testing.M) { h.Main(m, nil) }

// The widths of the window, in pixels.
const (
	desk  = 1280
	phone = 390
)

// atBothWidths runs a test twice, side by side with other tests.
func atBothWidths(t *testing.T, test func(t *testing.T, width int64)) {
	t.Parallel()
	for _, width := range []int64{desk, phone} {
		t.Run(fmt.Sprint(width), func(t *testing.T) {
			t.Parallel()
			test(t, width)
		})
	}
}

// browser is one tab. Its test fails on a script's exception, a breach of the content policy, or a request to another server.
type browser struct {
	t     *testing.T
	url   string
	width int64
	// text is what the page last showed.
	text string
	ctx  context.Context //nolint:containedctx // It is how chromedp names a tab.
}

func open(t *testing.T, url string, width int64) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return (&browser{t: t, url: url, width: width, ctx: ctx}).newTab()
}

// signedIn opens the fleet with a token.
func signedIn(t *testing.T, url string, width int64, token string) *browser {
	page := open(t, url, width)
	page.signIn(token)
	return page
}

// newTab opens the console once more in the same browser.
func (b *browser) newTab() *browser {
	t := b.t
	ctx, closeTab := chromedp.NewContext(b.ctx)
	tab := &browser{t: t, url: b.url, width: b.width, ctx: ctx}
	var mu sync.Mutex
	var faults []string
	h.OK(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, fmt.Sprintf("%+v %+v", e.ExceptionDetails, e.ExceptionDetails.Exception))
		case *log.EventEntryAdded:
			if e.Entry.Source == log.EntrySourceSecurity {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, b.url) && !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request to "+e.Request.URL)
			}
		}
	}))
	t.Cleanup(func() {
		closeTab()
		if t.Failed() {
			t.Log("the page last showed: " + strings.Join(strings.Fields(tab.text), " "))
		}
		mu.Lock()
		defer mu.Unlock()
		h.Equal(t, "faults in the browser", faults, nil)
	})
	h.OK(t, chromedp.Do(ctx, chromedp.EmulateViewport(b.width, 844), chromedp.Navigate(b.url)))
	// Only the tab in front has the focus otherwise, and the others count as hidden.
	h.Must(chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))(t)
	return tab
}

func eval[T any](b *browser, script string) T {
	b.t.Helper()
	return h.Must(chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise)))(b.t)
}

// run evaluates a script for its effect.
func (b *browser) run(script string) {
	b.t.Helper()
	eval[bool](b, script+"; true")
}

func (b *browser) shows(text string) bool {
	b.text = eval[string](b, "document.body.innerText")
	return strings.Contains(strings.Join(strings.Fields(b.text), " "), text)
}

// sees waits until the page shows every text. All white space counts as one space.
func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		h.Eventually(b.t, fmt.Sprintf("the page shows %q", text), func() bool { return b.shows(text) })
	}
}

// lacks waits until the page does not show a text.
func (b *browser) lacks(text string) {
	b.t.Helper()
	h.Eventually(b.t, fmt.Sprintf("the page does not show %q", text), func() bool { return !b.shows(text) })
}

func (b *browser) texts(selector string) []string {
	return eval[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(node => node.innerText.replace(/\s+/g, ' ').trim())`, selector))
}

// has waits until the elements that a selector matches have exactly some texts.
func (b *browser) has(selector string, want ...string) {
	b.t.Helper()
	h.Eventually(b.t, fmt.Sprintf("%s is %q", selector, want), func() bool {
		got := b.texts(selector)
		b.text = fmt.Sprintf("%q", got)
		return slices.Equal(got, want)
	})
}

func (b *browser) keys(keys string) {
	h.OK(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

// fill replaces the text of the field with an ID.
func (b *browser) fill(id, text string) {
	b.t.Helper()
	b.run(fmt.Sprintf("document.getElementById(%q).focus(); document.activeElement.select()", id))
	b.keys(kb.Backspace)
	h.Must(chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text}))(b.t)
}

func (b *browser) signIn(token string) {
	b.t.Helper()
	b.sees("Use a token")
	b.keys(token + kb.Enter)
	b.sees("Sign out")
}

func (b *browser) visit(hash string, texts ...string) {
	b.t.Helper()
	b.goTo(hash, func() { b.run(fmt.Sprintf("location.hash = %q", hash)) })
	b.sees(texts...)
}

// goTo makes a move that leads to an address, and waits until the page before it has gone. That page may show the very
// text that a test waits for next.
func (b *browser) goTo(hash string, move func()) {
	b.t.Helper()
	b.run(fmt.Sprintf(`window.moved = location.hash === %q || new Promise(resolve => addEventListener('hashchange', () => resolve(true), {once: true}))`, hash))
	move()
	eval[bool](b, "window.moved")
}

// reach moves the focus to a link, a button or a summary with the Tab key alone.
func (b *browser) reach(text string) {
	b.t.Helper()
	b.sees(text)
	for range 150 {
		if eval[string](b, `document.activeElement.textContent.trim()`) == text {
			return
		}
		b.keys(kb.Tab)
	}
	b.t.Fatalf("the keyboard does not reach %q", text)
}

func (b *browser) choose(text string) {
	b.t.Helper()
	b.reach(text)
	b.goTo(eval[string](b, "document.activeElement.hash || location.hash"), func() { b.keys(kb.Enter) })
}

// ask chooses a button that asks first, and waits until its question shows some texts.
func (b *browser) ask(text string, texts ...string) {
	b.t.Helper()
	b.choose(text)
	b.has("dialog[open] button", "Back", text)
	h.Contains(b.t, b.texts("dialog")[0], texts...)
}

// confirm is ask, followed by the dialog's own button.
func (b *browser) confirm(text string, texts ...string) {
	b.t.Helper()
	b.ask(text, texts...)
	b.choose(text)
}
