package server_test

import (
	"bufio"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
	"github.com/berth-infra/berth/test/apitest"
	h "github.com/berth-infra/berth/test/harness"
)

func holderOf(b *apitest.Server, name string, grant access.Grant) *client.Client {
	token := h.Must(b.CreateToken(b.T.Context(), api.TokenRequest{Caller: api.Caller{Name: name, Grant: grant}}))(b.T)
	return &client.Client{URL: b.URL, Token: token.Secret}
}

func TestTheFleetIsPagedAndCountedForItsCaller(t *testing.T) {
	b := start(t, server.Config{})
	for _, name := range []string{"a", "b", "c"} {
		b.Submit("labels: {team: a}\n" + small(name, ""))
	}
	h.Must(b.Cancel(t.Context(), b.Submit(azure("secret", ""))))(t)
	names := func(c *client.Client, q client.FleetQuery) (list []string) {
		for page := (client.Page{Limit: 1}); ; page.Cursor = page.Next {
			for _, cluster := range h.Must(c.Paged(&page).Fleet(t.Context(), q))(t) {
				list = append(list, cluster.Name)
			}
			if page.Next == "" {
				return list
			}
		}
	}
	h.Equal(t, "the order", names(b.Client, client.FleetQuery{}), []string{"secret", "a", "b", "c"})
	h.Equal(t, "by subscription", names(b.Client, client.FleetQuery{Search: "00000000-0000"}), []string{"secret"})

	team := holderOf(b, "team", access.Grant{Role: access.Viewer, Labels: map[string]string{"team": "a"}})
	h.Equal(t, "what the team finds of others", names(team, client.FleetQuery{Search: "secret"}), nil)
	fleet := decode[api.Fleet](t, b.Raw("GET", "/v1/fleet", "", "Authorization", "Bearer "+team.Token).Body)
	h.Equal(t, "the team's total, failing and changing", []int{fleet.Total, fleet.Counts[1].Count, fleet.Counts[3].Count}, []int{3, 0, 3})
	_, err := team.Picture(t.Context(), "secret")
	h.Refused(t, err, status.CodeNotFound)
	for _, query := range []string{"fleet?cursor=a", "fleet?health=sick", "fleet?search=" + strings.Repeat("a+", 101), "events?watch=tokens", "events?watch=fleet/a"} {
		b.Raw("GET", "/v1/"+query, "").Problem(t, 400, status.CodeBadRequest)
	}
}

func TestWhatIsAllowedIsWhatIsNotForbidden(t *testing.T) {
	b := start(t, server.Config{})
	const role = "identity: {roles: [{name: r, services: [ec2.amazonaws.com], policyArns: ['arn:aws:iam::aws:policy/AdministratorAccess']}]}"
	for name, grant := range map[string]access.Grant{
		"viewer": {Role: access.Viewer}, "planner": {Role: access.Planner}, "operator": {Role: access.Operator}, "admin": {Role: access.Admin},
		"elsewhere": {Role: access.Operator, Accounts: []string{"210987654321"}}, "no-policies": {Role: access.Operator, Policies: []string{}},
	} {
		caller := holderOf(b, "the-"+name, grant)
		path := "/v1/clusters/" + name
		b.Submit(small(name, "hub: {driver: csr}, "+role))
		h.Must(b.Propose(name, "{tags: {second: generation}}", false))(t)
		op := h.Must(b.Refresh(t.Context(), name))(t).ID
		agree := func(allowed []status.Verb, verb status.Verb, method, path, body string) {
			t.Helper()
			answer := b.Raw(method, path, body, "Authorization", "Bearer "+caller.Token)
			if offered := slices.Contains(allowed, verb); offered != (answer.Status < 300) || !offered && answer.Status != http.StatusForbidden {
				t.Errorf("%s: %s is among %v, and its answer is %d %s", name, verb, allowed, answer.Status, answer.Body)
			}
		}
		agree(h.Must(caller.Operation(t.Context(), op, 0))(t).Allowed, status.VerbCancel, "POST", "/v1/operations/"+op+"/cancel", "")
		agree(h.Must(caller.Revisions(t.Context(), name))(t)[1].Allowed, status.VerbRollback, "POST", path+"/rollback?to=1", "")
		allowed := h.Must(caller.Picture(t.Context(), name))(t).Allowed
		agree(allowed, status.VerbPause, "PATCH", path, "{spec: {paused: true}}")
		for _, verb := range []status.Verb{status.VerbRefresh, status.VerbRepair, status.VerbAccept, status.VerbDeny} {
			agree(allowed, verb, "POST", path+"/"+string(verb), "")
		}
	}
}

func TestOnlyTheLastRevisionOfAnEarlierGenerationCanBeRolledBackTo(t *testing.T) {
	b := start(t, server.Config{})
	for _, text := range []string{small("a", ""), "labels: {x: y}\n" + small("a", ""), small("a", "tags: {a: b}"), "labels: {x: z}\n" + small("a", "tags: {a: b}")} {
		b.Submit(text)
	}
	var offered []bool
	for page := (client.Page{Limit: 1}); len(offered) < 4; page.Cursor = page.Next {
		offered = append(offered, len(h.Must(b.Paged(&page).Revisions(t.Context(), "a"))(t)[0].Allowed) > 0)
	}
	h.Equal(t, "newest first", offered, []bool{false, false, true, false})
}

func TestAWatchPulsesWithChangesThatAreNoEvents(t *testing.T) {
	b := start(t, server.Config{})
	b.Submit(small("a", ""))
	request := h.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, b.URL+"/v1/events?watch=clusters/a&watch=pools", nil))(t)
	request.Header.Set("Authorization", "Bearer "+h.Token)
	response, err := http.DefaultClient.Do(request)
	h.OK(t, err)
	defer func() { h.OK(t, response.Body.Close()) }()
	lines := bufio.NewScanner(response.Body)
	next := func() (event api.FleetEvent, hasID bool) {
		for lines.Scan() {
			hasID = hasID || strings.HasPrefix(lines.Text(), "id:")
			if data, isData := strings.CutPrefix(lines.Text(), "data: "); isData {
				return decode[api.FleetEvent](t, data), hasID
			}
		}
		t.Fatal("the stream has ended")
		return event, false
	}
	// toldOfChange reads two pulses, since the first may have been sent before the write.
	toldOfChange := func() (changed bool) {
		for pulses := 0; pulses < 2; {
			if event, _ := next(); event.Type == status.Pulse {
				pulses++
				changed = changed || event.Changed
			}
		}
		return changed
	}
	first, hasID := next()
	h.Equal(t, "the first message, whether it has an ID, and whether it tells of a change", []any{first.Type, hasID, first.Changed}, []any{status.Pulse, false, false})
	b.Submit(small("other", ""))
	h.Equal(t, "a change after another cluster's", toldOfChange(), false)
	h.Must(b.Refresh(t.Context(), "a"))(t)
	h.Equal(t, "a change after a refresh was queued", toldOfChange(), true)
}

func TestEveryStarterIsValid(t *testing.T) {
	b := start(t, server.Config{})
	starters := decode[[]struct{ Cloud, Text string }](t, b.Raw("GET", "/console/starters", "", "Authorization", "").Body)
	h.Equal(t, "the clouds", len(starters), 3)
	for _, starter := range starters {
		h.OK(t, b.DryRunPut(t.Context(), "dev", []byte(starter.Text), client.WriteOptions{}))
	}
}
