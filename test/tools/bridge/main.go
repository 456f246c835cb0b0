// Command sdkv2 is the reference of the contract test in test/emulated. It serves three small resources of
// terraform-plugin-sdk through pkg/tfbridge, which is the code that the official pulumi-aws 6 plugin serves
// berth's kinds through. The resources follow terraform-provider-aws, and keep their cloud in a directory.
package main

import (
	"log"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/validation"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	shimv2 "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
)

func main() {
	name := &schema.Schema{Type: schema.TypeString, Required: true, ForceNew: true}
	text := &schema.Schema{Type: schema.TypeString}
	role := kind{action: "Role", key: "name", updates: map[string]string{"assume_role_policy": "UpdateAssumeRolePolicy"}}
	profile := kind{action: "InstanceProfile", key: "name", updates: map[string]string{"role": "AddRoleToInstanceProfile"}, later: "role"}
	issuer := kind{action: "OpenIDConnectProvider", key: "url", updates: map[string]string{
		"client_id_list": "AddClientIDToOpenIDConnectProvider", "thumbprint_list": "UpdateOpenIDConnectProviderThumbprint",
	}}
	provider := &schema.Provider{
		Schema: map[string]*schema.Schema{"region": {Type: schema.TypeString, Required: true}},
		ResourcesMap: map[string]*schema.Resource{
			"aws_iam_role": role.resource(map[string]*schema.Schema{
				"name": name, "assume_role_policy": {Type: schema.TypeString, Required: true},
			}),
			"aws_iam_instance_profile": profile.resource(map[string]*schema.Schema{
				"name": name, "role": {Type: schema.TypeString, Optional: true},
			}),
			"aws_iam_openid_connect_provider": issuer.resource(map[string]*schema.Schema{
				"client_id_list":  {Type: schema.TypeSet, Required: true, Elem: text},
				"thumbprint_list": {Type: schema.TypeList, Optional: true, Computed: true, Elem: text},
				"url": {
					Type: schema.TypeString, Required: true, ForceNew: true, ValidateFunc: validation.IsURLWithHTTPS,
					DiffSuppressFunc: func(_, old, now string, _ *schema.ResourceData) bool { return "https://"+old == now },
				},
			}),
		},
	}
	info := tfbridge.ProviderInfo{P: shimv2.NewProvider(provider), Name: "aws", Resources: map[string]*tfbridge.ResourceInfo{
		"aws_iam_role":                    {Tok: "aws:iam/role:Role"},
		"aws_iam_instance_profile":        {Tok: "aws:iam/instanceProfile:InstanceProfile"},
		"aws_iam_openid_connect_provider": {Tok: "aws:iam/openIdConnectProvider:OpenIdConnectProvider"},
	}}
	if err := tfbridge.Serve("aws", "6.0.0", info, []byte("{}")); err != nil {
		log.Fatal(err)
	}
}
