//go:build bench && linux

package bench

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/berth-infra/berth/stacks/aws"
	awssim "github.com/berth-infra/berth/stacks/aws/sim"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	h "github.com/berth-infra/berth/test/harness"
	"github.com/berth-infra/berth/test/measure"
)

func TestBenchLatency(t *testing.T) {
	const scale = 0.2
	// These are the chains that AWS itself forces on a private cluster. They are written from its API, not from berth's graph.
	var longest time.Duration
	for _, chain := range [][]string{
		{aws.TypeVPC, aws.TypeSubnet, aws.TypeLoadBalancer, aws.TypeEndpointService, aws.TypeEndpoint, aws.TypeRecord},
		{aws.TypeVPC, aws.TypeSubnet, aws.TypeLoadBalancer, aws.TypeListener},
		{aws.TypeVPC, aws.TypeSubnet, aws.TypeNAT, aws.TypeRoute},
		{aws.TypeVPC, aws.TypeRouteTable, aws.TypeEndpoint},
		{aws.TypeVPC, aws.TypeZone, aws.TypeRecord},
		{aws.TypeOIDCProvider, aws.TypeRole, aws.TypeRoleAttachment},
	} {
		var sum time.Duration
		for _, typ := range chain {
			sum += awssim.Simulation{}.Profile().Types[typ].Latency(sandbox.OpCreate)
		}
		longest = max(longest, sum)
	}
	figure := &measure.Figure{What: "request to Ready, against the longest forced chain", Unit: "s", Target: "1.15", Theirs: []float64{scale * longest.Seconds()}}
	b := serve(t, "--workers", "1")
	h.OK(t, b.Sandbox().SetLatency(t.Context(), scale))
	for round := range measure.Rounds() {
		measure.Wall(&figure.Ours, func() { b.Apply(private(t, fmt.Sprint("c", round))) })
	}
	measure.Report(t, figure)
}

// stocked is a server with copies of one real cluster's record, of which a quarter have the label shard=0.
func stocked(t *testing.T, count int) *h.Berth {
	b := serve(t, "--drift-interval", "0")
	b.Apply(private(t, "original"))
	b.Stock("original", count)
	return b
}

func fetch(b *h.Berth, path string) string {
	request := h.Must(http.NewRequestWithContext(b.T.Context(), http.MethodGet, b.URL+path, nil))(b.T)
	request.Header.Set("Authorization", "Bearer "+b.Token)
	response, err := http.DefaultClient.Do(request)
	h.OK(b.T, err)
	defer func() { h.OK(b.T, response.Body.Close()) }()
	h.Equal(b.T, "the status of "+path, response.StatusCode, http.StatusOK)
	return string(h.Must(io.ReadAll(response.Body))(b.T))
}

var reads = []struct {
	name string
	path func(count int) string
}{
	{"get", func(count int) string { return fmt.Sprint("/v1/clusters/c", rand.IntN(count)) }},
	{"outputs", func(count int) string { return fmt.Sprint("/v1/clusters/c", rand.IntN(count), "/outputs") }},
	{"a filtered list", func(int) string { return "/v1/clusters?label=shard=0&limit=20" }},
	{"the console's fleet, searched", func(int) string { return "/v1/fleet?search=us-east+shard=0&limit=50" }},
}

func p99s(b *h.Berth, count int, into [][]float64) {
	for i, read := range reads {
		var samples []float64
		for range 500 {
			measure.Wall(&samples, func() { fetch(b, read.path(count)) })
			time.Sleep(2 * time.Millisecond)
		}
		into[i] = append(into[i], 1000*measure.Quantile(samples, 0.99))
	}
}

// keepBusy gives every worker one change after another, until stop is called.
func keepBusy(b *h.Berth, names []string) (stop func()) {
	var group sync.WaitGroup
	done := make(chan struct{})
	for _, name := range names {
		group.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					b.Change(name, fmt.Sprintf("{tags: {load: '%d'}}", rand.Int()))
				}
			}
		})
	}
	return func() {
		close(done)
		group.Wait()
	}
}

func TestBenchReads(t *testing.T) {
	few, many := stocked(t, 100), stocked(t, 10_000)
	small, large, busy := make([][]float64, len(reads)), make([][]float64, len(reads)), make([][]float64, len(reads))
	measure.Alternate(func(int) { p99s(many, 10_000, large) }, func(int) { p99s(few, 100, small) })
	few.Kill()
	resident := h.Must(h.Must(procfs.NewProc(many.PID()))(t).Stat())(t).ResidentMemory()

	names := []string{"w1", "w2", "w3", "w4", "w5"}
	for _, name := range names {
		many.Apply(private(t, name))
	}
	stop := keepBusy(many, names)
	for range measure.Rounds() {
		p99s(many, 10_000, busy)
	}
	stop()
	for i, read := range reads {
		measure.Report(t, &measure.Figure{What: "p99 of " + read.name + ", 10,000 against 100", Unit: "ms", Target: "2", Ours: large[i], Theirs: small[i]},
			&measure.Figure{What: "p99 of " + read.name + ", busy against idle", Unit: "ms", Target: "5", Ours: busy[i], Theirs: large[i]})
	}
	measure.Report(t, &measure.Figure{What: "idle server with 10,000 clusters", Unit: "MB resident", Target: "200", Ours: []float64{float64(resident) / 1e6}})
}

// sized has so many times the usual 6 subnets and 7 roles.
func sized(name string, times int) string {
	var subnets, roles []string
	for i := range 6*times - 3 {
		subnets = append(subnets, fmt.Sprintf("{name: s%d, zone: us-east-1%c, cidr: 10.0.%d.0/24}", i, 'a'+i%3, i))
	}
	for i := range 7 * times {
		roles = append(roles, fmt.Sprintf("{name: r%d, serviceAccounts: [ns/r%[1]d], policyArns: ['arn:aws:iam::aws:policy/ReadOnlyAccess']}", i))
	}
	return fmt.Sprintf(`{name: %s, spec: {aws: {region: us-east-1, account: '123456789012'}, endpointAccess: Private,
		network: {controlPlaneSubnets: &all [%s], workerSubnets: *all}, identity: {issuerUrl: 'https://oidc.example.com/%[1]s', roles: [%[3]s]}}}`,
		name, strings.Join(subnets, ","), strings.Join(roles, ","))
}

func TestBenchSize(t *testing.T) {
	took := &measure.Figure{What: "time per resource, ten times the size against usual", Unit: "ms", Target: "2"}
	memory := &measure.Figure{What: "memory per resource, the same", Unit: "MB", Target: "2"}
	b := serve(t)
	create := func(name string, times int, took, memory *[]float64) {
		var seconds []float64
		var resources float64
		most := measure.Peak(t, b.PID(), func() {
			measure.Wall(&seconds, func() { resources = float64(b.Apply(sized(name, times)).Summary.Create) })
		})
		*took, *memory = append(*took, 1000*seconds[0]/resources), append(*memory, most/resources)
		t.Logf("%.0f resources in %.1f s and %.0f MB", resources, seconds[0], most)
	}
	measure.Alternate(func(round int) { create(fmt.Sprint("large", round), 10, &took.Ours, &memory.Ours) },
		func(round int) { create(fmt.Sprint("usual", round), 1, &took.Theirs, &memory.Theirs) })
	measure.Report(t, took, memory)
}

func TestBenchSoak(t *testing.T) {
	b := serve(t)
	b.Env = []string{"TMPDIR=" + filepath.Join(b.DataDir, "tmp")}
	h.OK(t, os.Mkdir(filepath.Join(b.DataDir, "tmp"), 0o700))
	b.Restart()
	// Each life is five operations.
	live := func(lives int) {
		var group sync.WaitGroup
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			group.Go(func() {
				for range lives / 5 {
					b.Apply("{name: " + name + ", spec: {aws: {region: us-east-1, account: '123456789012'}, network: {zones: [us-east-1a], egress: None}}}")
					b.Change(name, "{tags: {a: b}}")
					b.Drift(name)
					b.Do(b.Preview(t.Context(), name, nil))
					b.Succeeds(b.Remove(name))
				}
			})
		}
		group.Wait()
	}
	names := []string{"MB resident", "goroutines", "descriptors", "processes", "temporary files"}
	look := func() []float64 {
		http.DefaultClient.CloseIdleConnections()
		time.Sleep(2 * time.Second)
		server, files := h.Must(procfs.NewProc(b.PID()))(t), 0.0
		for _, dir := range []string{"work", "tmp", "state", "sandbox/pulumi"} {
			_ = filepath.WalkDir(filepath.Join(b.DataDir, dir), func(string, fs.DirEntry, error) error { files++; return nil })
		}
		goroutines := h.Must(strconv.ParseFloat(regexp.MustCompile(`\nberth_go_goroutines (\d+)`).FindStringSubmatch(fetch(b, "/metrics"))[1], 64))(t)
		return []float64{
			float64(h.Must(server.Stat())(t).ResidentMemory()) / 1e6, goroutines, float64(h.Must(server.FileDescriptorsLen())(t)), float64(1 + len(b.Children())), files,
		}
	}
	live(10)
	early := look()
	live(90)
	for i, late := range look() {
		measure.Report(t, &measure.Figure{What: "after 500 operations against after 50", Unit: names[i], Target: "flat", Ours: []float64{late}, Theirs: early[i : i+1]})
	}
}
