package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/stacks/document"
	"github.com/berth-infra/berth/stacks/spec"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const filesUsage = "clusters in JSON or YAML: a file, a directory, or - for standard input; repeatable"

func filesFlag(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringArrayP("file", "f", nil, filesUsage)
}

// inputFile is a file that -f has named, or that lies in a directory which it has named.
type inputFile struct {
	name string
	data []byte
	// found is true for a file in a directory.
	found bool
}

// readFiles reads every file first, so that a missing file stops a command before its first request.
func readFiles(cmd *cobra.Command, names []string) (files []inputFile, err error) {
	for i, name := range names {
		if name == "-" && slices.Contains(names[:i], name) {
			return nil, errors.New("-f - is given twice, and standard input can be read once; put --- between its clusters")
		}
		paths := []string{name}
		info, err := os.Stat(name)
		isDirectory := name != "-" && err == nil && info.IsDir()
		if isDirectory {
			paths, err = clusterFiles(name, nil)
			if err != nil {
				return nil, err
			}
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s has no file that ends in .yaml, .yml or .json; name the directory of the clusters' files", name)
		}
		for _, path := range paths {
			data, err := readFile(cmd, path)
			if err != nil {
				return nil, err
			}
			files = append(files, inputFile{name: path, data: data, found: isDirectory})
		}
	}
	return files, nil
}

// clusterFiles lists the files beneath a directory, at any depth and through links, since a plan would prune the cluster
// of a file that was overlooked. It passes over names that begin with a dot. above are the directories on the way.
func clusterFiles(directory string, above []os.FileInfo) (paths []string, err error) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, err
	}
	self, err := os.Stat(directory)
	if err != nil || slices.ContainsFunc(above, func(other os.FileInfo) bool { return os.SameFile(self, other) }) {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(directory, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			beneath, err := clusterFiles(path, append(above, self))
			if err != nil {
				return nil, err
			}
			paths = append(paths, beneath...)
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// source is one cluster of a file.
type source = document.Source

// readSources reads the clusters in some files. A file with none is a fault, unless it only lies in a directory.
func readSources(cmd *cobra.Command, names []string) ([]source, error) {
	files, err := readFiles(cmd, names)
	if err != nil {
		return nil, err
	}
	var sources []source
	for _, file := range files {
		read := document.ReadFile(file.name, file.data)
		if len(read) == 0 && !file.found {
			read = []source{{File: file.name, Document: document.Read(nil), Part: document.Part{Line: 1}}}
		}
		sources = append(sources, read...)
	}
	if len(sources) == 0 {
		return nil, errors.New("the files hold only comments; give at least one cluster")
	}
	return sources, nil
}

// invalid is the refusal that a server would give a cluster with faults.
func invalid(faults spec.Faults) *api.Problem {
	return &api.Problem{Type: "about:blank", Title: "Unprocessable Entity", Status: 422, Code: status.CodeInvalid, Detail: faults.Error(), Errors: faults}
}

// eachSource calls do for every cluster, whether or not it failed for another, and reports each error against its file.
func (r *remote) eachSource(sources []source, do func(source) error) (err error) {
	for _, s := range sources {
		failure := do(s)
		place := s.File
		if problem, ok := errors.AsType[*api.Problem](failure); s.Line > 1 && (!ok || len(problem.Errors) == 0 || problem.Code == status.ReasonDestructiveChange) {
			place = fmt.Sprintf("%s:%d", s.File, s.Line) // The error has no line of its own.
		}
		err = cmp.Or(r.report(place, failure), err)
	}
	return err
}
