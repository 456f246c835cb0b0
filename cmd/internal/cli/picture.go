package cli

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/stacks/spec/status"
)

func pictureCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "picture NAME",
		Short: "Show the cloud under a cluster as berth last saw it",
		Long: `Show a cluster's network, private links, DNS and roles as a tree, and mark what is missing, changed
or added. Routes, policies and other resources that only serve another appear only if they are marked.`,
		Example: "  berth picture dev",
		Args:    cobra.ExactArgs(1),
	}, func(r *remote) error {
		picture, err := r.Picture(r.Context(), r.args[0])
		if err != nil {
			return err
		}
		return r.output.print(r.Command, picture, func(w io.Writer) {
			if picture.SeenAt == nil {
				printf(w, "This has not been compared with the cloud.\n")
			} else {
				printf(w, "As last seen at %s.\n", picture.SeenAt.Format(time.RFC3339))
			}
			for _, caveat := range picture.Caveats {
				printf(w, "It may be out of date: %s.\n", plain(caveat))
			}
			printBoxes(w, "", slices.Concat(picture.Ground, picture.Access))
		})
	})
}

func printBoxes(w io.Writer, indent string, boxes []status.Box) {
	for _, box := range boxes {
		var borrowed string
		if box.Borrowed {
			borrowed = "(borrowed)"
		}
		mark := markText(box.Mark)
		if box.Mark == status.MarkAdded && len(box.Drift) > 0 && len(box.Drift[0].Properties) > 0 {
			mark = "HAS ADDITIONS:"
		}
		printWords(w, indent, mark, box.Title, box.ID, borrowed)
		inner := indent + "  "
		for _, fact := range box.Facts {
			printWords(w, inner, "-", markText(fact.Mark), fact.Label, fact.Text)
		}
		var drift strings.Builder
		for _, d := range box.Drift {
			printDrift(&drift, d)
		}
		for line := range strings.Lines(drift.String()) {
			printf(w, "%s! %s", inner, line)
		}
		printBoxes(w, inner, slices.Concat(slices.DeleteFunc(box.Parts, intact), box.Boxes))
	}
}

func intact(box status.Box) bool {
	return box.Mark == "" && !slices.ContainsFunc(box.Parts, func(part status.Box) bool { return !intact(part) })
}

func markText(mark status.Mark) string { return strings.ToUpper(string(mark)) }

// printWords prints a line of those words that are not empty.
func printWords(w io.Writer, indent string, words ...string) {
	printf(w, "%s%s\n", indent, plain(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")))
}
