package aws

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/berth-infra/berth/stacks/spec"
)

// AddHyperShiftInfra completes a request from the JSON that hypershift create infra aws wrote. It takes only IDs, since
// the file may hold a private key.
func AddHyperShiftInfra(request *spec.ImportRequest, data []byte) error {
	var infra infraFile
	if err := json.Unmarshal(data, &infra); err != nil {
		return fmt.Errorf("is not the JSON that hypershift create infra aws writes: %w", err)
	}
	switch {
	case infra.VPCID == "" || infra.Region == "" || infra.InfraID == "":
		return errors.New("lacks vpcID, region or infraID; give the file of hypershift create infra aws first, and that of create iam aws second")
	case infra.VPCCreatorAccountID != "" && infra.VPCCreatorAccountID != request.Account:
		return fmt.Errorf("tells of a VPC in account %s, and berth adopts only in the cluster's; borrow it with spec.aws.sharedVpc", infra.VPCCreatorAccountID)
	case request.Region != "" && request.Region != infra.Region:
		return fmt.Errorf("is of the region %s; leave --region out", infra.Region)
	}
	request.Region = infra.Region
	request.Network = infra.VPCID
	request.InfraID = infra.InfraID
	for _, id := range []string{infra.LocalZoneID, infra.PrivateZoneID, infra.PublicZoneID} {
		if id != "" && !slices.Contains(request.DNSZones, id) {
			request.DNSZones = append(request.DNSZones, id)
		}
	}
	return nil
}

// AddHyperShiftIAM adds to a request the roles in the JSON that hypershift create iam aws wrote. They come before any others.
func AddHyperShiftIAM(request *spec.ImportRequest, data []byte) error {
	var iam iamFile
	if err := json.Unmarshal(data, &iam); err != nil {
		return fmt.Errorf("is not the JSON that hypershift create iam aws writes: %w", err)
	}
	switch {
	case len(iam.Roles) == 0:
		return errors.New("lacks roles; give the file of hypershift create infra aws first, and that of create iam aws second")
	case iam.InfraID != request.InfraID:
		return fmt.Errorf("is of the infraID %q, and the first file of %q; give the two files of one cluster", iam.InfraID, request.InfraID)
	}
	var roles []string
	for _, key := range slices.Sorted(maps.Keys(iam.Roles)) {
		roles = append(roles, iam.Roles[key])
	}
	roles = append(roles, iam.KMSProviderRoleARN, iam.KarpenterRoleARN)
	if iam.ProfileName != "" {
		roles = append(roles, profilePrefix+iam.ProfileName)
	}
	request.Roles = append(slices.DeleteFunc(roles, func(role string) bool { return role == "" }), request.Roles...)
	return nil
}
