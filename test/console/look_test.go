//go:build browser

package console

import (
	_ "embed"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	h "github.com/berth-infra/berth/test/harness"
)

var screenshots = flag.String("screenshots", "", "a directory for a picture of each page")

//go:embed unreadable.js
var unreadable string

// audit lists axe-core's findings of any gravity. It would fetch the style sheets again, which the content policy forbids.
const audit = `axe.run({preload: false, resultTypes: ['violations']}).then(({violations}) => violations.flatMap(
	({id, impact, nodes}) => nodes.slice(0, 3).map(({html, failureSummary}) => [impact, id, html.slice(0, 200), failureSummary].join(' | '))))`

// look demands that a page can be read at its width, in light and in dark, that axe-core finds nothing, and that no markup
// in it came alive.
func (b *browser) look(name string) {
	b.t.Helper()
	b.lacks("Loading…")
	if !eval[bool](b, "'axe' in window") {
		axe, err := os.ReadFile(os.Getenv("TEST_AXE"))
		if err != nil {
			b.t.Fatalf("TEST_AXE must name axe.min.js, as make test-console arranges: %v", err)
		}
		b.run(string(axe))
	}
	colours := map[string]bool{}
	for _, scheme := range []string{"dark", "light"} {
		h.Must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		}))(b.t)
		colours[eval[string](b, "getComputedStyle(document.body).backgroundColor")] = true
		if *screenshots != "" {
			picture := h.Must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b.t)
			h.OK(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%d-%s.png", name, b.width, scheme)), picture, 0o600))
		}
		for _, finding := range eval[[]string](b, audit) {
			b.t.Errorf("%s, %s: %s", name, scheme, finding)
		}
	}
	for _, fault := range eval[[]string](b, unreadable) {
		b.t.Errorf("%s: %s", name, fault)
	}
	h.Equal(b.t, "elements that came from text", b.texts("main img, main script, main i"), nil)
	h.Equal(b.t, "backgrounds", len(colours), 2)
}
