package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
)

// readFile reads a file, or standard input for "-".
func readFile(cmd *cobra.Command, name string) ([]byte, error) {
	if name != "-" {
		return os.ReadFile(name) //nolint:gosec // The user named the file, and so does the error.
	}
	data, err := io.ReadAll(cmd.InOrStdin())
	if err != nil {
		return nil, fmt.Errorf("reading standard input: %w", err)
	}
	return data, nil
}

func fileFlag(cmd *cobra.Command, usage string) *string {
	file := cmd.Flags().StringP("file", "f", "", usage+", or - for standard input")
	_ = cmd.MarkFlagRequired("file") // It was just defined.
	return file
}
