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
	t   *testing.T
	url string
	do  func(...chromedp.Action)
}

func open(t *testing.T, url string) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.WindowSize(1280, 800), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var mu sync.Mutex
	var faults []string
	chromedp.ListenTarget(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Error())
		case *log.EventEntryAdded:
			if e.Entry.Source == log.SourceSecurity {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, url) && !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request to "+e.Request.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stop()
		h.Equal(t, "faults in the browser", faults, nil)
	})
	b := &browser{t: t, url: url, do: func(actions ...chromedp.Action) {
		t.Helper()
		h.OK(t, chromedp.Run(ctx, actions...))
	}}
	b.do(chromedp.Navigate(url))
	return b
}

func eval[T any](b *browser, script string) (value T) {
	b.t.Helper()
	b.do(chromedp.Evaluate(script, &value))
	return value
}

// sees waits until the page shows every text.
func (b *browser) sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		h.Eventually(b.t, fmt.Sprintf("the page shows %q", text), func() bool { return strings.Contains(eval[string](b, "document.body.innerText"), text) })
	}
}

func (b *browser) keys(keys string) { b.do(chromedp.KeyEvent(keys)) }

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
		b.do(emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}))
		colours[eval[string](b, "getComputedStyle(document.body).backgroundColor")] = true
		if *screenshots != "" {
			var picture []byte
			b.do(chromedp.FullScreenshot(&picture, 100))
			h.OK(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o600))
		}
	}
	h.Equal(b.t, "backgrounds", len(colours), 2)
}
