package server

import (
	"context"
	"net/http"
	"reflect"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/spec"
)

const clusterPath = "/v1/clusters/{name}"

type patchRequest struct {
	Named
	Conditional
	Text
	AllowDestructive bool `query:"allowDestructive" doc:"Accept that the change deletes or replaces resources."`
	MergeLists       bool `query:"mergeLists" doc:"Merge each list whose entries have names by those, where the patch's list would replace it."`
}

func patchForm(mergeLists bool) automation.Form {
	if mergeLists {
		return automation.Merge
	}
	return automation.Patch
}

func (r *patchRequest) write() automation.Write {
	return automation.Write{Name: r.Name, Body: r.data, Form: patchForm(r.MergeLists), AllowDestructive: r.AllowDestructive, Preconditions: r.preconditions()}
}

type putRequest struct {
	Named
	Conditional
	Text
	AllowDestructive bool `query:"allowDestructive" doc:"Accept that the change deletes or replaces resources."`
	DryRun           bool `query:"dryRun" doc:"Refuse what the request would be refused for, and otherwise answer 204. Nothing is stored."`
}

func (s *server) putCluster(ctx context.Context, r *putRequest) (*clusterReply, error) {
	write := automation.Write{Name: r.Name, Body: r.data, AllowDestructive: r.AllowDestructive, Preconditions: r.preconditions()}
	if r.DryRun {
		cidr, err := s.Service.DryRunRange(ctx, callerOf(ctx), write)
		return &clusterReply{Status: http.StatusNoContent, Range: cidr}, err
	}
	return written(s.Service.Put(ctx, callerOf(ctx), write))
}

type createRequest struct {
	Text
	IdempotencyKey string `header:"Idempotency-Key"`
}

type listRequest struct {
	Paged
	Selected
}

type fleetTrustRequest struct {
	Paged
	Selected
	Policy string `query:"policy" doc:"Only the roles that have this managed policy or role assignment, by its ID or its name."`
}

// resourcesRequest has no default limit, since a cluster's resources are one record.
type resourcesRequest struct {
	Named
	Limit  int `query:"limit" minimum:"1" maximum:"1000"`
	Cursor int `query:"cursor" minimum:"0" doc:"The nextCursor of the page before."`
}

type outputsRequest struct {
	Named
	Format string `query:"format" enum:"hypershift-infra,hypershift-iam,eksctl,capi,tfvars,env" doc:"A file for hypershift or eksctl create cluster, the spec of a Cluster API object, variables for OpenTofu and Terraform, or exports for a shell."`
}

type outputsReply struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

type clusterReply struct {
	Status            int
	ETag              string `header:"ETag"`
	Location          string `header:"Location"`
	OperationLocation string `header:"Operation-Location" doc:"The operation that was started or joined, if any."`
	Range             string `header:"Berth-Network-Cidr" doc:"After a dry run, the range that the network would have."`
	Body              api.Cluster
}

func written(w automation.Written, err error) (*clusterReply, error) {
	out := &clusterReply{Status: http.StatusOK, ETag: strconv.Quote(w.ETag), Body: w.StoredCluster}
	if w.Created {
		out.Status = http.StatusCreated
		out.Location = "/v1/clusters/" + w.Name
	}
	if w.OperationID != "" {
		out.OperationLocation = operationLocation(w.OperationID)
	}
	return out, err
}

func (s *server) clusterRoutes() {
	cluster := textBody[spec.Cluster](s, bodyRequired, "application/json")
	route(s, automation.Operators, huma.Operation{OperationID: "putCluster", Method: http.MethodPut, Path: clusterPath, Summary: "Create a cluster, or replace its spec and labels", RequestBody: cluster},
		s.putCluster)
	put := s.api.OpenAPI().Paths[clusterPath].Put
	put.Responses["201"] = put.Responses["200"]
	put.Responses["204"] = &huma.Response{Description: "A dry run found nothing to refuse."}

	route(s, automation.Operators, huma.Operation{
		OperationID: "patchCluster", Method: http.MethodPatch, Path: clusterPath, Summary: "Change a cluster with a JSON merge patch",
		RequestBody: textBody[map[string]any](s, bodyRequired, "application/merge-patch+json"),
	}, func(ctx context.Context, r *patchRequest) (*clusterReply, error) {
		return written(s.Service.Edit(ctx, callerOf(ctx), r.write()))
	})

	route(s, automation.Operators, huma.Operation{
		OperationID: "createCluster", Method: http.MethodPost, Path: "/v1/clusters", Summary: "Create a cluster that must not exist",
		RequestBody: cluster, DefaultStatus: http.StatusCreated,
	}, func(ctx context.Context, r *createRequest) (*clusterReply, error) {
		return written(s.Service.Create(ctx, callerOf(ctx), automation.Write{Body: r.data}, r.IdempotencyKey))
	})

	route(s, automation.Viewers, huma.Operation{OperationID: "getCluster", Method: http.MethodGet, Path: clusterPath, Summary: "Get a cluster"},
		func(ctx context.Context, r *Named) (*clusterReply, error) {
			c, err := s.Service.Get(ctx, callerOf(ctx), r.Name)
			return written(automation.Written{Cluster: c}, err)
		})

	route(s, automation.Viewers, huma.Operation{OperationID: "listClusters", Method: http.MethodGet, Path: "/v1/clusters", Summary: "List clusters by name"},
		func(ctx context.Context, r *listRequest) (*reply[api.List[api.Cluster]], error) {
			return list(s.Service.List(ctx, callerOf(ctx), r.Labels, r.page()))
		})
}

func (s *server) resultRoutes() {
	route(s, automation.Viewers, huma.Operation{OperationID: "getOutputs", Method: http.MethodGet, Path: clusterPath + "/outputs", Summary: "Get the outputs of the last successful up"},
		func(ctx context.Context, r *outputsRequest) (*outputsReply, error) {
			data, mediaType, err := s.Service.Export(ctx, callerOf(ctx), r.Name, r.Format)
			return &outputsReply{ContentType: mediaType, Body: data}, err
		})
	schemas := s.api.OpenAPI().Components.Schemas
	s.api.OpenAPI().Paths[clusterPath+"/outputs"].Get.Responses["200"].Content = map[string]*huma.MediaType{
		"application/json": {Schema: &huma.Schema{AnyOf: []*huma.Schema{
			schemas.Schema(reflect.TypeFor[api.Outputs](), true, ""), {Type: huma.TypeObject, Description: "A file for another tool."},
		}}},
		"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}},
	}

	route(s, automation.Viewers, huma.Operation{OperationID: "getTrust", Method: http.MethodGet, Path: clusterPath + "/trust", Summary: "List whom a cluster's roles and private links let in"},
		func(ctx context.Context, r *Named) (*reply[api.Trust], error) {
			trust, err := s.Service.Trust(ctx, callerOf(ctx), r.Name)
			return &reply[api.Trust]{trust}, err
		})

	route(s, automation.Viewers, huma.Operation{OperationID: "listTrust", Method: http.MethodGet, Path: "/v1/trust", Summary: "List whom each cluster lets in"},
		func(ctx context.Context, r *fleetTrustRequest) (*reply[api.List[api.ClusterTrust]], error) {
			return list(s.Service.FleetTrust(ctx, callerOf(ctx), automation.TrustQuery{Selectors: r.Labels, Policy: r.Policy}, r.page()))
		})
	route(s, automation.Viewers, huma.Operation{OperationID: "listResources", Method: http.MethodGet, Path: clusterPath + "/resources", Summary: "List what a cluster made and borrows"},
		func(ctx context.Context, r *resourcesRequest) (*reply[api.List[api.Resource]], error) {
			resources, err := s.Service.Resources(ctx, callerOf(ctx), r.Name)
			resources = resources[min(r.Cursor, len(resources)):]
			if r.Limit == 0 || len(resources) <= r.Limit {
				return list(resources, "", err)
			}
			return list(resources[:r.Limit], strconv.Itoa(r.Cursor+r.Limit), err)
		})
}
