// Package measure collects the figures of make bench. It judges them against their targets only in print.
package measure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	h "github.com/berth-infra/berth/test/harness"
)

// Figure is one comparison: berth's samples, and those of what it is compared with, if anything.
type Figure struct {
	What    string    `json:"what"`
	Unit    string    `json:"unit"`
	Ours    []float64 `json:"ours"`
	Theirs  []float64 `json:"theirs,omitempty"`
	Target  string    `json:"target,omitempty"`
	Medians []float64 `json:"medians"`
	Ratio   float64   `json:"ratio,omitempty"`
}

// Report prints figures, and adds each as a line to the file in BENCH_JSON.
func Report(t *testing.T, figures ...*Figure) {
	for _, f := range figures {
		f.Medians = []float64{Quantile(f.Ours, 0.5)}
		line := fmt.Sprintf("%-52s %9.2f", f.What, f.Medians[0])
		if len(f.Theirs) > 0 {
			f.Medians = append(f.Medians, Quantile(f.Theirs, 0.5))
			f.Ratio = f.Medians[0] / f.Medians[1]
			line += fmt.Sprintf(" against %9.2f, ratio %.2f", f.Medians[1], f.Ratio)
		}
		fmt.Printf("%s  [%s; target %s]\n", line, f.Unit, cmp.Or(f.Target, "none"))
		out := h.Must(os.OpenFile(cmp.Or(os.Getenv("BENCH_JSON"), os.DevNull), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))(t)
		h.OK(t, json.NewEncoder(out).Encode(f))
		h.OK(t, out.Close())
	}
}

// Quantile interpolates between the two nearest samples.
func Quantile(samples []float64, q float64) float64 {
	sorted, at := slices.Sorted(slices.Values(samples)), q*float64(len(samples)-1)
	low := int(at)
	return sorted[low] + (at-float64(low))*(sorted[min(low+1, len(sorted)-1)]-sorted[low])
}

// Rounds is how often each comparison is made.
func Rounds() int {
	rounds, _ := strconv.Atoi(os.Getenv("BENCH_ROUNDS"))
	return cmp.Or(rounds, 3)
}

// Alternate runs both sides in each round, and changes which goes first.
func Alternate(ours, theirs func(round int)) {
	sides := []func(int){ours, theirs}
	for round := range Rounds() {
		sides[round%2](round)
		sides[1-round%2](round)
	}
}

// Wall adds the seconds that some work takes to a list of samples.
func Wall(samples *[]float64, work func()) {
	began := time.Now()
	work()
	*samples = append(*samples, time.Since(began).Seconds())
}
