package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"
)

// googleBucket is a gs:// backend. The driver that Pulumi uses for it would bring gRPC's service mesh and its
// telemetry into the program, so this uses the client of the JSON API that lies beneath that driver.
type googleBucket struct {
	objects
	name    string
	service *storage.ObjectsService
}

func openGoogle(ctx context.Context, location *url.URL) (Files, error) {
	options, err := googleOptions(ctx)
	if err != nil {
		return nil, err
	}
	if domain := location.Query().Get("universe_domain"); domain != "" {
		options = append(options, option.WithUniverseDomain(domain))
	}
	service, err := storage.NewService(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("creating a client for Google Cloud Storage: %w", err)
	}
	return &googleBucket{objects: objectsAt(location), name: location.Host, service: service.Objects}, nil
}

// googleOptions looks for no credentials beside an emulator, since that search can end at the metadata server.
func googleOptions(ctx context.Context) ([]option.ClientOption, error) {
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); emulator != "" {
		return []option.ClientOption{option.WithHTTPClient(http.DefaultClient), option.WithEndpoint("http://" + emulator + "/storage/v1/")}, nil
	}
	tokens, err := googleTokens(ctx)
	if err != nil {
		return nil, fmt.Errorf("finding credentials for Google Cloud Storage: %w", err)
	}
	return []option.ClientOption{option.WithHTTPClient(oauth2.NewClient(ctx, tokens))}, nil
}

// googleTokens looks for credentials in the order that Pulumi does.
func googleTokens(ctx context.Context) (oauth2.TokenSource, error) {
	text := os.Getenv("GOOGLE_CREDENTIALS")
	token := os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN")
	switch {
	case text != "":
		credentials, err := google.CredentialsFromJSON(ctx, []byte(text), storage.DevstorageReadWriteScope) //nolint:staticcheck // The operator gave them, and they may be of any type.
		if err != nil {
			return nil, fmt.Errorf("reading GOOGLE_CREDENTIALS: %w", err)
		}
		return credentials.TokenSource, nil
	case token != "":
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
	return google.DefaultTokenSource(ctx, storage.CloudPlatformScope)
}

func isGoogleNotFound(err error) bool {
	failure, ok := errors.AsType[*googleapi.Error](err)
	return ok && failure.Code == http.StatusNotFound
}

func (b *googleBucket) List(ctx context.Context, dir string) ([]string, error) {
	var keys []string
	err := b.service.List(b.name).Prefix(b.prefix+dir+"/").Delimiter("/").Pages(ctx, func(page *storage.Objects) error {
		for _, object := range page.Items {
			keys = append(keys, strings.TrimPrefix(object.Name, b.prefix))
		}
		return nil
	})
	return keys, err
}

func (b *googleBucket) Read(ctx context.Context, key string) ([]byte, error) {
	response, err := b.service.Get(b.name, b.prefix+key).Context(ctx).Download()
	if isGoogleNotFound(err) {
		return nil, fmt.Errorf("%s: %w", b.Locate(key), fs.ErrNotExist)
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(response.Body)
	return data, errors.Join(err, response.Body.Close())
}

func (b *googleBucket) Write(ctx context.Context, key string, data []byte) error {
	// A chunk size of zero sends it in one request, without a buffer of 16 MiB.
	_, err := b.service.Insert(b.name, &storage.Object{Name: b.prefix + key}).Media(bytes.NewReader(data), googleapi.ChunkSize(0)).Context(ctx).Do()
	return err
}

func (b *googleBucket) Delete(ctx context.Context, key string) error {
	err := b.service.Delete(b.name, b.prefix+key).Context(ctx).Do()
	if isGoogleNotFound(err) {
		return nil
	}
	return err
}

func (*googleBucket) Close() error { return nil }
