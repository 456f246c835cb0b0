//go:build browser

// Package console tests the web console in headless Chromium.
package console

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	h "github.com/berth-infra/berth/test/harness"
)

var screenshots = flag.String("screenshots", "", "a directory for a picture of each page")

func TestMain(m *testing.M) { h.Main(m, nil) }

// browser is one tab. Its test fails on a script's exception, a breach of the content policy, or a request to another server.
type browser struct {
	t *testing.T
	// text is what the page last showed.
	text string
	ctx  context.Context //nolint:containedctx // It is how chromedp names a tab.
}

func open(t *testing.T, url string) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1280, 800), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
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
			if !strings.HasPrefix(e.Request.URL, url) && !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request to "+e.Request.URL)
			}
		}
	}))
	t.Cleanup(func() {
		closeTab()
		stop()
		h.Equal(t, "faults in the browser", faults, nil)
	})
	h.OK(t, chromedp.Do(ctx, chromedp.Navigate(url)))
	b := &browser{t: t, ctx: ctx}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the page last showed:\n" + b.text)
		}
	})
	return b
}

func eval[T any](b *browser, script string) T {
	b.t.Helper()
	return h.Must(chromedp.Run(b.ctx, chromedp.Evaluate[T](script)))(b.t)
}

// sees waits until the page shows every text.
func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		h.Eventually(b.t, fmt.Sprintf("the page shows %q", text), func() bool {
			b.text = eval[string](b, "document.body.innerText")
			return strings.Contains(b.text, text)
		})
	}
}

func (b *browser) keys(keys string) { h.OK(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys))) }

func (b *browser) signIn(token string) {
	b.sees("Sign in")
	b.keys(token + kb.Enter)
}

func (b *browser) visit(hash string, texts ...string) {
	b.t.Helper()
	eval[string](b, fmt.Sprintf("location.hash = %q", hash))
	b.sees(texts...)
}

// choose reaches a link or a button with the Tab key alone, and presses Enter.
func (b *browser) choose(text string) {
	b.t.Helper()
	for range 100 {
		if eval[string](b, "document.activeElement.textContent") == text {
			b.keys(kb.Enter)
			return
		}
		b.keys(kb.Tab)
	}
	b.t.Fatalf("the keyboard does not reach %q", text)
}

// confirm chooses a button, and then its twin in the dialog.
func (b *browser) confirm(text string) {
	b.t.Helper()
	b.choose(text)
	b.sees("Back")
	b.choose(text)
}

func (b *browser) texts(selector string) []string {
	return eval[[]string](b, fmt.Sprintf("[...document.querySelectorAll(%q)].map(node => node.textContent)", selector))
}

// look demands that a page has a light and a dark form, and that no markup in it came alive.
func (b *browser) look(name string) {
	b.t.Helper()
	h.Equal(b.t, "elements that came from text", b.texts("main img, main script, main i"), nil)
	colours := map[string]bool{}
	for _, scheme := range []string{"dark", "light"} {
		h.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}))(b.t)
		colours[eval[string](b, "getComputedStyle(document.body).backgroundColor")] = true
		if *screenshots != "" {
			picture := h.Must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t)
			h.OK(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o600))
		}
	}
	h.Equal(b.t, "backgrounds", len(colours), 2)
}
