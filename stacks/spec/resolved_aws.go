package spec

// ResolvedAWS is what a VPC has beside its subnets and gateways. Subnets are named by their keys in the layout.
type ResolvedAWS struct {
	// ClusterName is set only if it is not the infraId.
	ClusterName string `json:"clusterName,omitempty"`
	// SubnetTags holds the tags that subnets get for their roles, by subnet.
	SubnetTags map[string]map[string]string `json:"subnetTags,omitempty"`
	Endpoints  []ResolvedEndpoint           `json:"endpoints,omitempty"`
	// EndpointIngress are the ranges that may reach the endpoints that berth makes.
	EndpointIngress []string         `json:"endpointIngress,omitempty"`
	Transit         *ResolvedTransit `json:"transit,omitempty"`
	FlowLogs        *FlowLogs        `json:"flowLogs,omitempty"`
	// NeedsDNS is true for an adopted VPC whose DNS attributes the cluster relies on. They are then berth's to set.
	NeedsDNS bool `json:"needsDns,omitempty"`
	// Storage is set for an adopted VPC. Any other VPC of the cluster's has an endpoint for S3 in every table.
	Storage *ResolvedStorage `json:"storage,omitempty"`
	// Groups are the IDs of the adopted security groups that the Endpoints use.
	Groups []string `json:"groups,omitempty"`
}

// ResolvedStorage is the gateway endpoint for S3 of an adopted VPC.
type ResolvedStorage struct {
	Absent bool `json:"absent,omitempty"`
	// Tables are keys in the layout.
	Tables []string `json:"tables,omitempty"`
}

// ResolvedEndpoint is an interface endpoint for one of AWS's own services.
type ResolvedEndpoint struct {
	// Key is the service's short name, such as ecr.api, and ServiceName its whole name in the region.
	Key         string `json:"key"`
	ServiceName string `json:"serviceName"`
	// ID is set if the endpoint is borrowed, and Subnets if it is made. With neither, the gateway endpoint for S3 serves.
	ID      string   `json:"id,omitempty"`
	Subnets []string `json:"subnets,omitempty"`
	// Groups are the IDs of the security groups that an adopted endpoint came with. Any other has the cluster's group.
	Groups []string `json:"groups,omitempty"`
}

// ResolvedTransit is a VPC's attachment to a transit gateway.
type ResolvedTransit struct {
	GatewayID string `json:"gatewayId"`
	// AttachmentID is set if the attachment is borrowed, and Subnets otherwise.
	AttachmentID string   `json:"attachmentId,omitempty"`
	Subnets      []string `json:"subnets,omitempty"`
	// Routes are not declared while Pending, since no route can lead to an attachment that its gateway's owner has not accepted.
	Routes  []string `json:"routes,omitempty"`
	Pending bool     `json:"pending,omitempty"`
}

// PodIdentity is the EKS cluster whose pods assume roles by Pod Identity.
type PodIdentity struct {
	ClusterName string `json:"clusterName"`
	ClusterARN  string `json:"clusterArn"`
	// Awaited says why there can be no association yet. It is empty once the cluster is there.
	Awaited string `json:"awaited,omitempty"`
}
