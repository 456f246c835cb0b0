package spec

// AzurePluginVersion is the version of Pulumi's azure-native provider that every stack asks for.
const AzurePluginVersion = "2.92.3"

// Azure places a cluster in an Azure subscription.
type Azure struct {
	Location      string `json:"location" doc:"Immutable."`
	Subscription  string `json:"subscription" doc:"Immutable."`
	ResourceGroup string `json:"resourceGroup,omitempty" doc:"A group to borrow. Without it berth makes one. Immutable."`
	Environment   string `json:"environment,omitempty" enum:"public,usgovernment,china" doc:"Immutable. Default: public."`
	Tenant        string `json:"tenant,omitempty" doc:"With clientId, which of the server's identities to use."`
	ClientID      string `json:"clientId,omitempty"`
}

// Assignment gives an Azure identity a role.
type Assignment struct {
	RoleDefinitionID string `json:"roleDefinitionId" doc:"A role's GUID, or its whole ID."`
	Scope            string `json:"scope,omitempty" doc:"Default: the cluster's resource group."`
}
