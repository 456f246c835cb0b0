package spec

// Existing is what a resource that the cluster already has holds now. The program declares others' part
// of it again, because a provider removes whatever an update leaves out.
type Existing struct {
	ID string `json:"id"`
	// Tags are others' tags that must stay.
	Tags map[string]string `json:"tags,omitempty"`
	// Properties are set for a kind that has Writers, and for an adopted resource. Their shape depends on the kind.
	Properties map[string]any `json:"properties,omitempty"`
	// Zone is set for a hosted zone that others have associated VPCs with, and lists only those VPCs.
	Zone *ZoneAssociations `json:"zone,omitempty"`
}

// ZoneAssociations are a private hosted zone's name and VPCs, under the provider's names.
type ZoneAssociations struct {
	Name string    `json:"name"`
	VPCs []ZoneVPC `json:"vpcs"`
}

// ZoneVPC is a VPC that a private hosted zone is associated with.
type ZoneVPC struct {
	ID     string `json:"vpcId"`
	Region string `json:"vpcRegion,omitempty"`
}
