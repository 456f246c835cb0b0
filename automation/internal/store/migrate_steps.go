package store

import (
	"slices"
	"strings"
)

// The steps spell out every key and value as its version stored it. They use no constant of another package, since
// such a constant may change, and the stored data does not.

// recordToVersion2 drops what version 2 no longer has. Version 1 kept consent by a resource's name alone, which does
// not say to what the person agreed, so an up that needs that consent asks for it again.
func recordToVersion2(record object) {
	record.drop("allowed")
	record.object("run").drop("unsettled")
}

func operationToVersion2(op object) { op.drop("allowDestructive") }

// operationToVersion3 replaces an operation's flags by its action.
func operationToVersion3(op object) {
	op["action"] = actionOf(op.text("kind"), op)
	op.drop("fromApplied", "tagsOnly", "syncOnly", "recordOnly", "keepMissing", "adopt", "retain", "abandon")
}

// actionOf is the action for a kind of operation and the flags that version 2 gave it.
func actionOf(kind string, flags object) string {
	// The first flag that is set decides: a retag and a sync also have fromApplied.
	for _, row := range []struct{ flag, action string }{
		{"tagsOnly", "retag"}, {"syncOnly", "syncObjects"}, {"fromApplied", "reapply"}, {"recordOnly", "updateRecord"},
		{"keepMissing", "autoRepair"}, {"adopt", "adopt"}, {"abandon", "abandon"}, {"retain", "retain"},
	} {
		if flags.flag(row.flag) {
			return row.action
		}
	}
	switch kind {
	case "up":
		return "apply"
	case "destroy":
		return "delete"
	}
	return kind // A refresh, a repair and a preview have an action of the same name.
}

// recordToVersion3 gives previews and tombstones their own forms, and joins a cluster's retries into a schedule.
// It also mends what version 1 left out or got wrong: a record of version 2 may have been read from version 1 and
// written back as it was.
func recordToVersion3(record object) {
	if record.object("proposal") != nil {
		toPreview(record)
		return
	}
	keepProvenOutputs(record)
	nameAccessPlatforms(record.object("resolved"))
	nameAccessPlatforms(record.object("applied").object("resolved"))
	if record.object("orphans") != nil {
		toTombstone(record)
		return
	}
	joinRetries(record)
	capStampedGeneration(record)
	markBehind(record)
	lapseExternalAcceptance(record)
	markNamedZones(record)
	fillEndpointSubnets(record)
	fillRoleBoundaries(record)
}

func toPreview(record object) {
	proposal := record.object("proposal")
	record.set("id", record["uid"])
	record.set("proposed", proposal["cluster"])
	record.set("selector", proposal["selector"])
	record.set("conditions", proposal["conditions"])
	record.drop("proposal", "name", "uid", "labels", "spec", "status", "createdAt", "sandbox", "revision")
}

func toTombstone(record object) {
	record.set("force", record.object("teardown")["force"])
	record.set("retryAt", record.object("retry")["at"])
	record.object("teardown").drop("force")
	record.object("sync").drop("retry")
	record.object("status").drop("drift")
	record.drop("revision", "converged", "cancelled", "narrow", "failures", "retry", "consents", "shown", "hub", "platform", "driftCheck", "inboundRules")
}

// keepProvenOutputs leaves only the outputs of the last successful up. With unproven set, outputs were a failed up's.
func keepProvenOutputs(record object) {
	if record.flag("unproven") {
		record.set("outputs", record["proven"])
	}
	record.drop("unproven", "proven")
}

// nameAccessPlatforms says for each access of a resolved spec which cloud it leads to. Only Azure's had an environment.
func nameAccessPlatforms(resolved object) {
	accesses := resolved.object("access")
	for purpose := range accesses {
		access := accesses.ensure(purpose)
		access["platform"] = "aws"
		if access.text("environment") != "" {
			access["platform"] = "azure"
		}
	}
}

func joinRetries(record object) {
	for entry, holder := range map[string]object{"up": record, "tags": record.object("platform"), "objects": record.object("sync")} {
		retry := holder.object("retry")
		if retry == nil {
			continue
		}
		scheduled := record.ensure("retries").ensure(entry)
		scheduled.set("action", actionOf(retry.text("kind"), retry.object("options")))
		scheduled.set("at", retry["at"])
		scheduled.set("consecutiveFailures", retry["setbacks"])
		holder.drop("retry")
	}
}

// capStampedGeneration undoes an adoption's leaving the stack's generation above the record's, which hid a restore.
func capStampedGeneration(record object) {
	run := record.object("run")
	if run.integer("stamped") > record.integer("generation") {
		run.set("stamped", record["generation"])
	}
}

// markBehind makes a cluster that is stalled with DatabaseBehind wait for its spec. Version 1 kept that state only
// as a failure, which any later operation replaced.
func markBehind(record object) {
	foundBehind := slices.ContainsFunc(record.objects("failures"), func(f object) bool { return f.text("code") == "DatabaseBehind" })
	converging := slices.ContainsFunc(record.objects("live"), func(op object) bool {
		return slices.Contains([]string{"apply", "reapply", "updateRecord", "repair", "autoRepair", "adopt"}, op.text("action"))
	})
	if !foundBehind || converging || record.flag("behind") || record["deletionRequestedAt"] != nil {
		return
	}
	record["behind"] = true
	record.ensure("sync")["unlisted"] = true
}

// lapseExternalAcceptance ends an acceptance that was given under managedBy External but does not say so in its
// binding. It granted nothing, and would come to grant access under a later managedBy Berth.
func lapseExternalAcceptance(record object) {
	external := record.object("spec").object("hub").text("managedBy") == "External"
	acceptance := record.object("hub")
	if external && !record.flag("behind") && !strings.HasSuffix(acceptance.text("binding"), " External") {
		acceptance.drop("binding", "automatic")
	}
}

// markNamedZones keeps the zones that the applied spec named from being taken for the default ones, where the layout
// lists no default zones.
func markNamedZones(record object) {
	applied := record.object("applied")
	network := applied.object("spec").object("network")
	named := len(network.list("zones")) > 0 || len(network.list("controlPlaneSubnets")) > 0 && len(network.list("workerSubnets")) > 0
	if !named || record.object("resolved").integer("generation") != applied.object("resolved").integer("generation") {
		return
	}
	for _, resolved := range []object{record.object("resolved"), applied.object("resolved")} {
		layout := resolved.object("network")
		if len(layout.list("zones")) > 0 && len(layout.list("defaultZones")) == 0 {
			layout["zonesNamed"] = true
		}
	}
}

// fillEndpointSubnets gives an AWS endpoint that lists no subnets the cluster's own subnets that it was planned in.
func fillEndpointSubnets(record object) {
	resolved := record.object("resolved")
	borrowed := map[string]bool{}
	for _, subnet := range resolved.object("network").objects("subnets") {
		borrowed[subnet.text("key")] = subnet.text("id") != ""
	}
	planned := map[string][]any{}
	for _, service := range resolved.objects("services") {
		endpoint := "link-" + service.text("name") + "-endpoint"
		for _, item := range service.list("endpointSubnets") {
			if key, ok := item.(string); ok && !borrowed[key] {
				planned[endpoint] = append(planned[endpoint], "network-"+key)
			}
		}
	}
	for _, resource := range record.objects("standing") {
		subnets := planned[resource.text("name")]
		if resource.text("type") == "aws:ec2/vpcEndpoint:VpcEndpoint" && len(resource.list("subnets")) == 0 && len(subnets) > 0 {
			resource["subnets"] = subnets
		}
	}
}

// fillRoleBoundaries gives a role that lists no permissions boundary the one that the applied spec gave it.
func fillRoleBoundaries(record object) {
	boundary := record.object("applied").object("resolved").object("identity").text("boundary")
	if boundary == "" {
		return
	}
	for _, resource := range record.objects("standing") {
		if resource.text("type") == "aws:iam/role:Role" && resource.text("part") == "identity" && resource.text("boundary") == "" {
			resource["boundary"] = boundary
		}
	}
}
