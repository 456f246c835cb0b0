package cli

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// shownInFlight keeps the part of the screen that is redrawn smaller than any terminal.
const shownInFlight = 8

// erasePreviousLine moves a terminal's cursor up one line, and clears that line.
const erasePreviousLine = "\x1b[A\x1b[2K"

// verbStems take the ending "ing" or "ed".
var verbStems = map[string]string{status.OpAdopt: "adopt", status.OpCreate: "creat", status.OpUpdate: "updat", status.OpReplace: "replac", status.OpDelete: "delet"}

func describeEvent(event api.Event) string {
	step := event.Step
	switch event.Type {
	case status.EventStepStarted:
		return "  " + verbStems[step.Op] + "ing " + step.Name
	case status.EventStepDone:
		return "  " + verbStems[step.Op] + "ed " + step.Name + " (" + step.ID + ")"
	case status.EventStepFailed:
		return "  could not " + step.Op + " " + step.Name
	case status.EventWarning, status.EventError:
		return string(event.Type) + ": " + event.Message
	default:
		return event.Message
	}
}

func printEvent(w io.Writer, event api.Event) {
	printf(w, "%s %s\n", event.Time.Local().Format(time.TimeOnly), plain(describeEvent(event)))
}

// progress shows events as plain lines or, on a terminal, with the steps in flight kept live beneath them.
type progress struct {
	out io.Writer
	// width is 0 unless out is a terminal.
	width int
	done  chan struct{}

	mu       sync.Mutex
	inFlight map[string]api.Event
	drawn    int
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out, inFlight: map[string]api.Event{}, done: make(chan struct{})}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		p.width, _, _ = term.GetSize(int(file.Fd())) // It fails for anything but a terminal.
	}
	if p.width > 0 {
		go p.tick()
	}
	return p
}

func (p *progress) tick() {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			p.redraw(func() {})
		case <-p.done:
			return
		}
	}
}

func (p *progress) show(event api.Event) {
	p.redraw(func() {
		switch {
		case event.Type == status.EventStepStarted && p.width > 0:
			p.inFlight[event.Step.Name] = event
			return
		case event.Step != nil:
			delete(p.inFlight, event.Step.Name)
		case event.Type == status.EventStarted:
			clear(p.inFlight)
		}
		printEvent(p.out, event)
	})
}

func (p *progress) close() {
	close(p.done)
	p.redraw(func() { clear(p.inFlight) })
}

// redraw wipes the live lines, lets change print, and draws them again.
func (p *progress) redraw(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	printf(p.out, "%s", strings.Repeat(erasePreviousLine, p.drawn))
	change()
	names := slices.Sorted(maps.Keys(p.inFlight))
	p.drawn = min(len(names), shownInFlight)
	for _, name := range names[:p.drawn] {
		event := p.inFlight[name]
		indent := strings.Repeat(" ", len(time.TimeOnly)+1)
		elapsed := max(time.Since(event.Time), 0).Round(time.Second)
		line := []rune(indent + plain(describeEvent(event)) + " " + elapsed.String())
		printf(p.out, "%s\n", string(line[:min(len(line), p.width-1)]))
	}
}
