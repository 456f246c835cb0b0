// Package backend reads and tidies the files of a self-managed Pulumi backend, wherever they are kept. The
// CLI has no command that prunes a history or finds a good copy of a damaged state, and the CLI costs a process
// for each read.
package backend

import (
	"context"
	"errors"
	"net/url"
)

// root is the directory in which Pulumi keeps everything.
const root = ".pulumi"

// Files are a backend's files. A key is a path with slashes beneath Pulumi's own directory, such as
// stacks/berth/a.json.
type Files interface {
	// List returns, in any order, the keys of the files directly in a directory, which need not exist.
	List(ctx context.Context, dir string) ([]string, error)
	// Read returns an error that wraps fs.ErrNotExist for a file that does not exist.
	Read(ctx context.Context, key string) ([]byte, error)
	// Write replaces a file in one step.
	Write(ctx context.Context, key string, data []byte) error
	// Delete succeeds for a file that does not exist.
	Delete(ctx context.Context, key string) error
	// Locate says where a file is, for a person. It holds no credential.
	Locate(key string) string
	// CopyAdvice tells a person how to copy one file over another, as a clause in the imperative.
	CopyAdvice(from, to string) string
	Close() error
}

type opener func(context.Context, *url.URL) (Files, error)

var openers = map[string]opener{
	"file": openDirectory, "postgres": openPostgres, "s3": openS3, "azblob": openAzure, "gs": openGoogle,
}

// Check refuses a URL that is not a self-managed backend's.
func Check(location string) error {
	_, err := parse(location)
	return err
}

func parse(location string) (*url.URL, error) {
	parsed, err := url.Parse(location)
	if err != nil || openers[parsed.Scheme] == nil {
		// The parser's own error would repeat any password in the URL.
		return nil, errors.New("--state is not a self-managed Pulumi backend; give a file://, postgres://, s3://, azblob:// or gs:// URL")
	}
	return parsed, nil
}

// Open reaches a backend with the credentials that the CLI would use.
func Open(ctx context.Context, location string) (Files, error) {
	parsed, err := parse(location)
	if err != nil {
		return nil, err
	}
	return openers[parsed.Scheme](ctx, parsed)
}
