package test

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	_ "github.com/berth-infra/berth/stacks/clouds" // The registry says which names and tokens to look for.
)

// notShared are the files that may know a cloud. CLOUD stands for any registered platform.
var notShared = []string{
	`stacks/spec/.*`,
	`stacks/CLOUD/.*`,
	// The wiring.
	`stacks/clouds/.*|stacks/program\.go|cmd/internal/wiring/.*`,
	// The components of one cloud, and the planners of IAM policies and of Azure's IDs.
	`components/\w+/CLOUD\w+/.*|components/plan/(policy|arm)/.*|components/internal/armid/.*`,
	// Tests and their support.
	`.*_test\.go|test/.*|stacks/internal/spectest/.*`,
}

// exemption lets some shared files have the findings whose text matches a pattern.
type exemption struct{ files, text, reason string }

// sentence matches a text of several words, which is meant for people.
const sentence = `(?s).*\S \S+ \S.*`

var exemptions = []exemption{
	{`automation/internal/engine/backend/.*`, `.*`, "the state may be in S3 or Azure Blob Storage, whichever cloud the clusters are on"},
	{`automation/(internal/store/migrate_steps|plaincli/migrate_choices)\.go`, `.*`, "a migration describes what a past release stored, whatever clouds come later"},
	{`cmd/internal/cli/.*|server/actions\.go`, sentence, "help text tells users what differs between the clouds"},
	{`components/plan/(names|tags)/.*`, `.*`, "the components work without the registry, so their supported planners hold each cloud's names and tag rules"},
	{`stacks/cloud/objects\.go`, `AWSLoadBalancerController`, "it is the kind of the Kubernetes object that spec.loadBalancerController asks for"},
}

func TestSharedCodeKnowsNoCloud(t *testing.T) {
	detector := newDetector()
	exempt := regexp.MustCompile("^(" + strings.ReplaceAll(strings.Join(notShared, "|"), "CLOUD", "("+strings.Join(detector.platforms, "|")+")") + ")$")
	used := map[exemption]bool{}
	for _, file := range parseSources(t) {
		if exempt.MatchString(file.path) {
			continue
		}
		for _, found := range detector.check(file) {
			i := slices.IndexFunc(exemptions, func(e exemption) bool { return matches(e.files, file.path) && matches(e.text, found.text) })
			if i < 0 {
				t.Errorf("%s: %q %s; ask the cloud.Cloud or the kind's row instead", found.place, found.text, found.fault)
				continue
			}
			used[exemptions[i]] = true
		}
	}
	for _, e := range exemptions {
		if !used[e] {
			t.Errorf("nothing in %s needs its exemption (%s); remove it", e.files, e.reason)
		}
	}
}

func TestTheSeamCheckFindsEachWayToAsk(t *testing.T) {
	detector := newDetector()
	for code, want := range map[string]string{
		`import "github.com/berth-infra/berth/stacks/aws"`:        namesCloud,
		`var _ = s.Azure != nil`:                                  namesCloud,
		`var _ = r.Platform() == spec.PlatformAWS`:                namesCloud,
		`var _ = r.Platform() != "azure"`:                         namesCloud,
		`func isAWSRole() {}`:                                     namesCloud,
		`var _ = awsclient.Cloud{}`:                               namesCloud,
		`var _ = r.Type == "aws:ec2/vpc:Vpc"`:                     namesCloud,
		`var _ = strings.HasPrefix(id, "arn:")`:                   namesCloud,
		`var _ = strings.HasPrefix(id, "/subscriptions/")`:        namesCloud,
		`const subnet = ":Subnet"`:                                comparesToken,
		`var _ = strings.HasSuffix(r.Type, "Subnet")`:             comparesToken,
		`var _ = shortType(r) == "NatGateway"`:                    comparesToken,
		`func f() { switch typ { case "Vpc": } }`:                 comparesToken,
		`var _ = a.Type == b.Type // On AWS too.`:                 "",
		`var _ = r.Type == "pulumi:providers:kubernetes"`:         "",
		`var flaws, withdrawsConsent, subnet = 1, 2, "Subnet"`:    "",
		`var _ = cloud.KindOf(r.Type).Function == cloud.Subnet`:   "",
		`var _ = errors.New("warn: the subscription has lapsed")`: "",
	} {
		got := ""
		for _, found := range detector.check(parseSource(t, "shared.go", "package shared\n"+code)) {
			got = found.fault
		}
		if got != want {
			t.Errorf("%s: found %q; want %q", code, got, want)
		}
	}
}

const (
	namesCloud    = "names a cloud"
	comparesToken = "compares a type token"
)

type finding struct{ place, text, fault string }

// detector finds the code that knows a cloud. It reads no comments.
type detector struct {
	platforms []string
	tokens    []string
}

func newDetector() detector {
	d := detector{tokens: slices.Collect(maps.Keys(cloud.AllKinds()))}
	for _, c := range cloud.All() {
		d.platforms = append(d.platforms, c.Traits().Platform)
		d.tokens = slices.AppendSeq(d.tokens, maps.Keys(c.Traits().Parts))
	}
	return d
}

func (d detector) check(file source) []finding {
	var found []finding
	report := func(node ast.Node, text, fault string) {
		place := fmt.Sprintf("%s:%d", file.path, file.positions.Position(node.Pos()).Line)
		found = append(found, finding{place: place, text: text, fault: fault})
	}
	for node := range ast.Preorder(file.syntax) {
		text := textOf(node)
		if identifier, isIdentifier := node.(*ast.Ident); isIdentifier {
			text = identifier.Name
		}
		if d.namesCloud(text) {
			report(node, text, namesCloud)
		} else if tokenPiece.MatchString(text) && d.isInToken(text) {
			report(node, text, comparesToken)
		}
		for _, literal := range comparedWithType(node) {
			if text := textOf(literal); d.isInToken(text) && !d.namesCloud(text) {
				report(literal, text, comparesToken)
			}
		}
	}
	return found
}

var (
	// wordStart matches where a word begins within a name in camel case.
	wordStart = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	// cloudID matches the beginning of one cloud's IDs, which tells the clouds apart as well as a name does.
	cloudID = regexp.MustCompile(`(?i)\barn:|/subscriptions/`)
	// tokenPiece matches a text that spans two parts of a type token.
	tokenPiece = regexp.MustCompile(`:[A-Z]|\w/\w`)
	typeName   = regexp.MustCompile(`(?i)typ|token|urn`)
)

// namesCloud reports whether some word of a text begins with a platform's name.
func (d detector) namesCloud(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(wordStart.ReplaceAllString(text, "$1 $2")), func(r rune) bool { return r < 'a' || r > 'z' })
	for _, word := range words {
		if slices.ContainsFunc(d.platforms, func(platform string) bool { return strings.HasPrefix(word, platform) }) {
			return true
		}
	}
	return cloudID.MatchString(text)
}

func (d detector) isInToken(text string) bool {
	const shortest = 3 // A shorter text, such as a colon, only takes a token apart.
	return len(text) >= shortest && slices.ContainsFunc(d.tokens, func(token string) bool { return strings.Contains(token, text) })
}

// comparedWithType returns the operands of a comparison, a switch or a call to package strings, if one of them is
// named like a type token.
func comparedWithType(node ast.Node) []ast.Expr {
	var operands []ast.Expr
	switch node := node.(type) {
	case *ast.BinaryExpr:
		operands = []ast.Expr{node.X, node.Y}
	case *ast.CallExpr:
		if strings.HasPrefix(calledName(node), "strings.") {
			operands = node.Args
		}
	case *ast.SwitchStmt:
		if node.Tag == nil {
			return nil
		}
		operands = []ast.Expr{node.Tag}
		for _, clause := range node.Body.List {
			operands = append(operands, clause.(*ast.CaseClause).List...)
		}
	}
	isType := func(operand ast.Expr) bool {
		return textOf(operand) == "" && typeName.MatchString(types.ExprString(operand))
	}
	if !slices.ContainsFunc(operands, isType) {
		return nil
	}
	return operands
}
