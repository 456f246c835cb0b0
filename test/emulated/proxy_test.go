//go:build emulated

package emulated

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth-infra/berth/components/plan/policy"
	"github.com/berth-infra/berth/stacks/aws"
)

// proxy stands in front of moto. It holds berth to its permissions, injects faults, and adds what moto lacks,
// following AWS's API reference: endpoint connections, EKS access entries and their policies, Pod Identity associations,
// tags on shared subnets, the tags and the last state of a transit gateway attachment, and adding and removing a
// zone's tags in one call.
type proxy struct {
	moto http.Handler

	// mu also makes calls one at a time, which moto needs.
	mu    sync.Mutex
	roles map[string]string // By access key.
	// grants is nil until a server is attached, and all is then allowed.
	grants  *grants
	written map[place]bool
	denied  map[string]bool
	hanging map[string]bool // By action.
	hung    int
	// writes holds the action of each call of berth's that was no read.
	writes []string

	connections map[string]*connection // By endpoint.
	entries     map[string]*accessEntry
	shared      map[string]string // A subnet's owner.
	sharedTags  map[sharedTag]string
	// detached holds the IDs of the transit gateway attachments that were deleted.
	detached []string
	clusters []*eksCluster
	// associations counts the Pod Identity associations that were ever made.
	associations int
	// paths holds the path of each role and instance profile, by its ARN without the path.
	paths map[string]string
}

func newProxy(address string) *proxy {
	target, _ := url.Parse(address)
	return &proxy{
		moto: httputil.NewSingleHostReverseProxy(target), roles: map[string]string{}, written: map[place]bool{}, denied: map[string]bool{},
		hanging: map[string]bool{}, connections: map[string]*connection{}, entries: map[string]*accessEntry{},
		shared: map[string]string{}, sharedTags: map[sharedTag]string{}, paths: map[string]string{},
	}
}

// createActions are the calls that make each kind.
var createActions = map[string]string{
	aws.TypeVPC: "CreateVpc", aws.TypeSubnet: "CreateSubnet", aws.TypeGateway: "CreateInternetGateway", aws.TypeAddress: "AllocateAddress",
	aws.TypeNAT: "CreateNatGateway", aws.TypeRouteTable: "CreateRouteTable", aws.TypeRoute: "CreateRoute",
	aws.TypeRouteAssociation: "AssociateRouteTable", aws.TypeTag: "CreateTags", aws.TypeEndpoint: "CreateVpcEndpoint",
	aws.TypeEndpointService: "CreateVpcEndpointServiceConfiguration", aws.TypeSecurityGroup: "CreateSecurityGroup",
	aws.TypeLoadBalancer: "CreateLoadBalancer", aws.TypeTargetGroup: "CreateTargetGroup", aws.TypeListener: "CreateListener",
	aws.TypeZone: "POST hostedzone", aws.TypeRecord: "POST rrset", aws.TypeOIDCProvider: "CreateOpenIDConnectProvider",
	aws.TypeRole: "CreateRole", aws.TypeRolePolicy: "PutRolePolicy", aws.TypeRoleAttachment: "AttachRolePolicy",
	aws.TypeInstanceProfile: "CreateInstanceProfile", aws.TypeAccessEntry: "POST access-entries",
	aws.TypeRange: "AssociateVpcCidrBlock", aws.TypeTransit: "CreateTransitGatewayVpcAttachment", aws.TypeFlowLog: "CreateFlowLogs",
	aws.TypePodIdentity: "POST " + podsSegment,
}

func (p *proxy) locked(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

func (p *proxy) Deny(role string)      { p.locked(func() { p.denied[role] = true }) }
func (p *proxy) Heal()                 { p.locked(func() { clear(p.denied) }) }
func (p *proxy) HangCreate(typ string) { p.locked(func() { p.hanging[createActions[typ]] = true }) }

func (p *proxy) Hung() (count int) {
	p.locked(func() { count = p.hung })
	return count
}

var readAction = regexp.MustCompile(`^(sts:|\w+:(Describe|Get|List))`)

func (p *proxy) noteWrite(c call) {
	if demands := c.demands(); len(demands) > 0 && !strings.HasSuffix(c.role, testsRole) && !readAction.MatchString(demands[0].Action) {
		p.writes = append(p.writes, demands[0].Action)
	}
}

func (p *proxy) berthsWrites() (list []string) {
	p.locked(func() { list = slices.Clone(p.writes) })
	return list
}

func (p *proxy) places() (list []place) {
	p.locked(func() { list = slices.Collect(maps.Keys(p.written)) })
	return list
}

// call is one request to AWS.
type call struct {
	*http.Request
	place
	// role is the caller's. It is empty for the ambient credentials.
	role, service, action string
	body                  []byte
	form                  url.Values
	// paths are the proxy's.
	paths map[string]string
}

var (
	scope     = regexp.MustCompile(`Credential=([^/]+)/\d+/([^/]+)/([^/]+)/`)
	accessKey = regexp.MustCompile(`<AccessKeyId>([^<]+)`)
)

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The caller was killed before it had sent the whole call.
	}
	c := call{Request: r, paths: p.paths, body: body}
	c.form, _ = url.ParseQuery(string(c.body))
	path := strings.Split(strings.Trim(r.URL.Path, "/"), "/")
	c.action = cmp.Or(c.form.Get("Action"), r.Method+" "+path[len(path)-1])
	reply, hang := httptest.NewRecorder(), false
	p.locked(func() {
		if match := scope.FindStringSubmatch(r.Header.Get("Authorization")); match != nil {
			c.role = p.roles[match[1]]
			c.place = place{cmp.Or(policy.AccountOf(c.role).ID, ambientAccount), match[2]}
			c.service = match[3]
		}
		p.answer(reply, c)
		p.noteWrite(c)
		if strings.HasPrefix(c.action, "Create") || strings.HasPrefix(c.action, "POST") {
			p.written[c.place] = true
		}
		if hang = p.hanging[c.action] && reply.Code < 300; hang {
			delete(p.hanging, c.action)
			p.hung++
		}
	})
	if hang {
		<-r.Context().Done()
		return
	}
	maps.Copy(w.Header(), reply.Header())
	w.Header().Del("Content-Length")
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}

func (p *proxy) answer(w *httptest.ResponseRecorder, c call) {
	if p.refuseUnpermitted(w, c) {
		return
	}
	switch role := c.form.Get("RoleArn"); {
	case c.action == "AssumeRole" && p.denied[role]:
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>not authorized to assume %s</Message></Error></ErrorResponse>`, role)
	case c.action == "AssumeRole":
		p.forward(w, c)
		if key := accessKey.FindStringSubmatch(w.Body.String()); key != nil {
			p.roles[key[1]] = role
		}
	case c.action == "DeleteNatGateway":
		p.deleteNAT(w, c)
	case c.action == "CreateFlowLogs":
		p.provideBucket(c)
		p.forward(w, c)
	case c.service == "route53":
		p.zoneTags(w, c)
	case c.service == "iam":
		p.notePaths(w, c)
	case c.service == "eks" && p.podIdentities(w, c):
	case c.service == "eks":
		p.accessEntries(w, c)
	case c.service == "ec2" && (p.participantTags(w, c) || p.endpointConnections(w, c) || p.transitAttachments(w, c)):
	default:
		p.forward(w, c)
	}
}

func (p *proxy) forward(w http.ResponseWriter, c call) {
	c.Body, c.ContentLength = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body))
	// A call that has arrived takes effect although its sender dies, and must be seen to.
	p.moto.ServeHTTP(w, c.WithContext(context.WithoutCancel(c.Context())))
}

// numbered returns a query's list: the values of NAME.1, NAME.2 and so on. pattern holds a %d.
func (c call) numbered(pattern string) []string {
	var values []string
	for i := 1; c.form.Has(fmt.Sprintf(pattern, i)); i++ {
		values = append(values, c.form.Get(fmt.Sprintf(pattern, i)))
	}
	return values
}

// filter returns the first value of one of EC2's filters.
func (c call) filter(name string) string {
	return c.form.Get(fmt.Sprintf("Filter.%d.Value.1", slices.Index(c.numbered("Filter.%d.Name"), name)+1))
}

func ec2Reply(w io.Writer, c call, body string) {
	_, _ = fmt.Fprintf(w, `<%sResponse xmlns="http://ec2.amazonaws.com/doc/2016-11-15/">%s</%[1]sResponse>`, c.action, body)
}
