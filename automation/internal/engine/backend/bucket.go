package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strconv"
	"strings"

	"gocloud.dev/blob"
	"gocloud.dev/blob/azureblob"
	"gocloud.dev/blob/s3blob"
	"gocloud.dev/gcerrors"
)

// objects names the files of any object storage for a person.
type objects struct {
	// bucketURL has no path, and no query, which could hold a credential.
	bucketURL string
	prefix    string
}

// objectsAt puts the parameter prefix ahead of the URL's path, as Pulumi does.
func objectsAt(location *url.URL) objects {
	return objects{bucketURL: location.Scheme + "://" + location.Host, prefix: location.Query().Get("prefix") + prefixOf(location)}
}

func (o objects) Locate(key string) string { return o.bucketURL + "/" + o.prefix + key }

func (o objects) CopyAdvice(from, to string) string {
	return "copy " + o.Locate(from) + " over " + o.Locate(to)
}

// bucket is an s3:// or azblob:// backend. It uses the library that Pulumi does, so a URL's parameters and
// the environment mean the same to both.
type bucket struct {
	objects
	blobs *blob.Bucket
}

func openBucket(ctx context.Context, opener blob.BucketURLOpener, location *url.URL) (Files, error) {
	// The opener refuses the parameter prefix, which objectsAt takes care of.
	query := location.Query()
	query.Del("prefix")
	whole := *location
	whole.RawQuery = query.Encode()
	blobs, err := opener.OpenBucketURL(ctx, &whole)
	if err != nil {
		return nil, fmt.Errorf("opening the bucket: %w", err)
	}
	return &bucket{objects: objectsAt(location), blobs: blobs}, nil
}

// openAzure does without the library's default opener, as Pulumi does: the default refuses a SAS token together
// with storage_account in the URL.
func openAzure(ctx context.Context, location *url.URL) (Files, error) {
	opener := &azureblob.URLOpener{MakeClient: azureblob.NewDefaultClient, ServiceURLOptions: *azureblob.NewDefaultServiceURLOptions()}
	return openBucket(ctx, opener, location)
}

// openS3 first makes the changes to the URL that Pulumi makes for other stores than Amazon's.
func openS3(ctx context.Context, location *url.URL) (Files, error) {
	query := location.Query()
	plain, err := strconv.ParseBool(cmp.Or(query.Get("disableSSL"), "false"))
	if err != nil {
		return nil, errors.New("disableSSL in --state is neither true nor false")
	}
	query.Del("disableSSL")
	endpoint := query.Get("endpoint")
	if !strings.Contains(endpoint, "://") {
		scheme := "https://"
		if plain {
			scheme = "http://"
			query.Set("disable_https", "true")
		}
		if endpoint != "" {
			query.Set("endpoint", scheme+endpoint)
		}
	}
	// Many such stores reject the checksums that the SDK sends by default.
	const checksums = "request_checksum_calculation"
	if endpoint != "" && query.Get(checksums) == "" && os.Getenv("AWS_REQUEST_CHECKSUM_CALCULATION") == "" {
		query.Set(checksums, "when_required")
	}
	location.RawQuery = query.Encode()
	return openBucket(ctx, &s3blob.URLOpener{}, location)
}

func (b *bucket) List(ctx context.Context, dir string) ([]string, error) {
	var keys []string
	listing := b.blobs.List(&blob.ListOptions{Prefix: b.prefix + dir + "/", Delimiter: "/"})
	for {
		object, err := listing.Next(ctx)
		if errors.Is(err, io.EOF) {
			return keys, nil
		}
		if err != nil {
			return nil, err
		}
		if !object.IsDir {
			keys = append(keys, strings.TrimPrefix(object.Key, b.prefix))
		}
	}
}

func (b *bucket) Read(ctx context.Context, key string) ([]byte, error) {
	data, err := b.blobs.ReadAll(ctx, b.prefix+key)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil, fmt.Errorf("%s: %w", b.Locate(key), fs.ErrNotExist)
	}
	return data, err
}

func (b *bucket) Write(ctx context.Context, key string, data []byte) error {
	return b.blobs.WriteAll(ctx, b.prefix+key, data, nil)
}

func (b *bucket) Delete(ctx context.Context, key string) error {
	err := b.blobs.Delete(ctx, b.prefix+key)
	if gcerrors.Code(err) == gcerrors.NotFound {
		return nil
	}
	return err
}

func (b *bucket) Close() error { return b.blobs.Close() }
