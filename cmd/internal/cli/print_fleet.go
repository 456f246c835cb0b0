package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// fleetReport is a plan, or the dry run of a rollout, as people read it.
type fleetReport struct {
	api.FleetChange
	title string
	notes []string
}

// printFleetChange prints a report, or with -o json or yaml the value that it was made from.
func (r *remote) printFleetChange(value any, report fleetReport) error {
	if r.output == markdownOutput {
		report.printMarkdown(r.OutOrStdout())
		return nil
	}
	return r.output.print(r.Command, value, report.printText)
}

func (f fleetReport) printText(w io.Writer) {
	if len(f.Effects) > 0 {
		printf(w, "What this means:\n")
		var rows [][]string
		for _, effect := range f.Effects {
			rows = append(rows, []string{"  " + effect.Kind, effectClusters(effect), effect.Message})
		}
		printTable(w, rows)
		printf(w, "\n")
	}
	for _, group := range f.Groups {
		printf(w, "%s\n", groupTitle(group))
		for _, line := range groupLines(group) {
			printf(w, "  %s\n", plain(line))
		}
	}
	for _, note := range f.notes {
		printf(w, "%s\n", plain(note))
	}
	printf(w, "%s: %s\n", f.title, f.totals())
}

func (f fleetReport) printMarkdown(w io.Writer) {
	printf(w, "### berth %s\n\n%s\n", literal(f.title), f.totals())
	for _, note := range f.notes {
		printf(w, "\n%s\n", literal(note))
	}
	if len(f.Effects) > 0 {
		printf(w, "\n| Effect | Clusters | What it means |\n| --- | --- | --- |\n")
		for _, effect := range f.Effects {
			printf(w, "| %s | %s | %s |\n", effect.Kind, literal(effectClusters(effect)), literal(effect.Message))
		}
	}
	for _, group := range f.Groups {
		printf(w, "\n**%s**\n", literal(groupTitle(group)))
		if lines := groupLines(group); len(lines) > 0 {
			printf(w, "\n%s\n", fenced(lines))
		}
	}
}

func (f fleetReport) totals() string {
	counts := map[status.PlanAction]int{}
	for _, change := range f.Clusters {
		counts[change.Action]++
	}
	var parts []string
	for _, action := range []status.PlanAction{status.ActionCreate, status.ActionUpdate, status.ActionDelete, status.ActionRefuse, status.ActionSkip} {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	if len(parts) == 0 {
		parts = []string{"no changes"}
	}
	return fmt.Sprintf("%s, %d unchanged", strings.Join(parts, ", "), f.Unchanged)
}

// someNames lists a few names, and counts the rest.
func someNames(names []string) string {
	const most = 8
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

func effectClusters(effect status.FleetEffect) string {
	if len(effect.Clusters) > 3 {
		return fmt.Sprintf("%d clusters", len(effect.Clusters))
	}
	return someNames(effect.Clusters)
}

// groupTitle names every cluster that is to be deleted, and some of any other group.
func groupTitle(group status.Group) string {
	if group.Action == status.ActionDelete {
		return "delete " + strings.Join(group.Clusters, ", ")
	}
	return string(group.Action) + " " + someNames(group.Clusters)
}

// differenceLine holds no line break, since the path's are replaced and every value is shown as JSON.
func differenceLine(d status.Difference) string {
	path := strings.ReplaceAll(d.Path, "\n", " ")
	switch {
	case d.From == nil:
		return fmt.Sprintf("+ %s: %s", path, cloud.Encode(d.To))
	case d.To == nil:
		return fmt.Sprintf("- %s: %s", path, cloud.Encode(d.From))
	}
	return fmt.Sprintf("~ %s: %s → %s", path, cloud.Encode(d.From), cloud.Encode(d.To))
}

// groupLines gives how the spec changes, and then the steps. Many steps of one sort share a line.
func groupLines(group status.Group) (lines []string) {
	if group.Message != "" {
		lines = append(lines, "! "+strings.ReplaceAll(group.Message, "\n", " "))
	}
	for _, difference := range group.Differences {
		lines = append(lines, differenceLine(difference))
	}
	type sort struct{ op, properties string }
	var order []sort
	resources := map[sort][]string{}
	for _, step := range group.Steps {
		var paths []string
		for _, property := range step.Properties {
			paths = append(paths, property.Path)
		}
		key := sort{step.Op, strings.ReplaceAll(strings.Join(paths, ", "), "\n", " ")}
		if resources[key] == nil {
			order = append(order, key)
		}
		resources[key] = append(resources[key], cloud.KindOf(step.Type).Noun+" "+step.Name)
	}
	for _, key := range order {
		what := strings.Join(resources[key], ", ")
		if len(resources[key]) > 3 {
			what = fmt.Sprintf("%d resources", len(resources[key]))
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s %s: %s", stepSigns[key.op], key.op, what, key.properties), ": "))
	}
	return lines
}
