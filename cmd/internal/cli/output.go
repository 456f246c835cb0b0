package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// output is the value of -o.
//
// Without -o, a command that writes a document for another program prints JSON, through printDocument. Every other
// command prints text for people, through print or printRecord.
type output string

const (
	defaultOutput  output = ""
	jsonOutput     output = "json"
	yamlOutput     output = "yaml"
	markdownOutput output = "markdown"
)

const outputUsage = "json or yaml"

func (o *output) register(cmd *cobra.Command) { cmd.Flags().VarP(o, "output", "o", outputUsage) }
func (o *output) String() string              { return string(*o) }
func (*output) Type() string                  { return "format" }

func (o *output) Set(format string) error {
	if output(format) != jsonOutput && output(format) != yamlOutput {
		return errors.New("use json or yaml")
	}
	*o = output(format)
	return nil
}

// print writes value in the format that -o chose. Without -o it calls text instead.
func (o output) print(cmd *cobra.Command, value any, text func(io.Writer)) error {
	if o == defaultOutput {
		text(cmd.OutOrStdout())
		return nil
	}
	return o.printDocument(cmd, value)
}

// printRecord writes a nested value for people. No table fits such a value, so its text is YAML.
func (o output) printRecord(cmd *cobra.Command, value any) error {
	return cmp.Or(o, yamlOutput).printDocument(cmd, value)
}

// printDocument writes a value for another program, as JSON unless -o chose YAML.
func (o output) printDocument(cmd *cobra.Command, value any) error {
	data, err := o.encode(value)
	if err != nil {
		return fmt.Errorf("encoding the result: %w", err)
	}
	if _, err := cmd.OutOrStdout().Write(data); err != nil {
		return fmt.Errorf("printing the result: %w", err)
	}
	return nil
}

func (o output) encode(value any) ([]byte, error) {
	if o == yamlOutput {
		data, err := yaml.Marshal(value)
		// The marker separates the documents of a command that prints several.
		return append([]byte("---\n"), data...), err
	}
	data, err := json.MarshalIndent(value, "", "  ")
	return append(data, '\n'), err
}
