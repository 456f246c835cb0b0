package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec/status"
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

func filesFlag(cmd *cobra.Command) *[]string {
	files := cmd.Flags().StringArrayP("file", "f", nil, "a cluster in JSON or YAML, or - for standard input; repeatable")
	_ = cmd.MarkFlagRequired("file") // It was just defined.
	return files
}

// source is a cluster's file.
type source struct {
	file string
	body []byte
	doc  document.Document
}

// readSources reads every file first, so that a missing file stops a command before its first request.
func readSources(cmd *cobra.Command, files []string) ([]source, error) {
	var sources []source
	for i, file := range files {
		if file == "-" && slices.Contains(files[:i], file) {
			return nil, errors.New("-f - is given twice, and standard input can be read once; put one cluster in a file")
		}
		body, err := readFile(cmd, file)
		if err != nil {
			return nil, err
		}
		sources = append(sources, source{file: file, body: body, doc: document.Read(body)})
	}
	return sources, nil
}

// invalid is the refusal that a server would give a file with faults.
func (s source) invalid() *api.Problem {
	faults := s.doc.Check()
	return &api.Problem{Type: "about:blank", Title: "Unprocessable Entity", Status: 422, Code: status.CodeInvalid, Detail: faults.Error(), Errors: faults}
}

// eachSource calls do for every file, whether or not it failed for another, and reports each error against its file.
func (r *remote) eachSource(sources []source, do func(source) error) (err error) {
	for _, s := range sources {
		err = cmp.Or(r.report(s.file, do(s)), err)
	}
	return err
}

// hasSecondDocument reports whether anything follows the first document in JSON or YAML.
func hasSecondDocument(data []byte) bool {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	found := 0
	for {
		var doc any
		if err := decoder.Decode(&doc); err != nil {
			return found > 0 && !errors.Is(err, io.EOF)
		}
		if doc != nil {
			found++
		}
		if found > 1 {
			return true
		}
	}
}
