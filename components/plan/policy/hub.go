package policy

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/berth-infra/berth/components/plan/names"
)

// EKSCluster is an EKS cluster as its ARN describes it.
type EKSCluster struct {
	Account Account `json:"account"`
	Region  string  `json:"region"`
	Name    string  `json:"name"`
}

// ParseEKSCluster reads an EKS cluster's ARN.
func ParseEKSCluster(text string) (EKSCluster, error) {
	parsed, err := arn.Parse(text)
	name, ok := strings.CutPrefix(parsed.Resource, "cluster/")
	if err != nil || !ok || parsed.Service != "eks" || name == "" {
		return EKSCluster{}, fmt.Errorf("%q is not an EKS cluster's ARN; write it like arn:aws:eks:us-west-2:123456789012:cluster/name", text)
	}
	return EKSCluster{Account: Account{parsed.Partition, parsed.AccountID}, Region: parsed.Region, Name: name}, nil
}

// Registration joins a managed cluster to an Open Cluster Management hub by the awsirsa driver. Its
// names and policies are those that an unmodified hub and agent expect.
type Registration struct {
	Hub     EKSCluster `json:"hub"`
	Managed EKSCluster `json:"managed"`
}

// Suffix ends the names of both roles.
func (r Registration) Suffix() string {
	return names.HubSuffix(r.Hub.Account.ID, r.Hub.Name, r.Managed.Account.ID, r.Managed.Name)
}

// HubRole names the role in the hub's account.
func (r Registration) HubRole() string { return "ocm-hub-" + r.Suffix() }

// ManagedRole names the role that the agent's service accounts assume.
func (r Registration) ManagedRole() string { return "ocm-managed-cluster-" + r.Suffix() }

// AgentAccounts are the service accounts of the agent.
func (Registration) AgentAccounts() []string {
	return []string{"open-cluster-management-agent/klusterlet-registration-sa", "open-cluster-management-agent/klusterlet-work-sa"}
}

// PrincipalTags go on the managed role. The hub role's trust depends on them.
func (r Registration) PrincipalTags() map[string]string {
	return map[string]string{
		"hub_cluster_account_id":     r.Hub.Account.ID,
		"hub_cluster_name":           r.Hub.Name,
		"managed_cluster_account_id": r.Managed.Account.ID,
		"managed_cluster_name":       r.Managed.Name,
	}
}

// ManagedPolicy is all that the managed role may do.
func (r Registration) ManagedPolicy() Document {
	return New(AssumeRoles(r.Hub.Account.Role(r.HubRole())))
}

// HubTrust lets the managed role, and only while it carries its principal tags, into the hub role.
func (r Registration) HubTrust() Document {
	equals := map[string]Strings{}
	for key, value := range r.PrincipalTags() {
		equals["aws:PrincipalTag/"+key] = Strings{value}
	}
	return New(Statement{
		Effect:    "Allow",
		Principal: &Principal{AWS: Strings{r.Managed.Account.Role(r.ManagedRole())}},
		Action:    Strings{"sts:AssumeRole"},
		Condition: Condition{"StringEquals": equals},
	})
}
