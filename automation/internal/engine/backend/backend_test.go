package backend

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"google.golang.org/api/storage/v1"
)

// conform checks what the engine relies on. The emulated tests cover S3 and PostgreSQL, beside the real CLI.
func conform(t *testing.T, location string) {
	ctx := t.Context()
	files, err := Open(ctx, location)
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"h/a/1", "h/a/2", "h/a/3", "h/a/deeper/4", "h/ab/5"} {
		err = errors.Join(err, files.Write(ctx, key, []byte("old")), files.Write(ctx, key, []byte(key)))
	}
	if err := errors.Join(err, files.Delete(ctx, "h/a/2"), files.Delete(ctx, "h/a/2")); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string][]string{"h/a": {"h/a/1", "h/a/3"}, "absent": nil} {
		got, err := files.List(ctx, dir)
		slices.Sort(got)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s holds %v, with %v", dir, got, err)
		}
	}
	if data, err := files.Read(ctx, "h/a/1"); err != nil || string(data) != "h/a/1" {
		t.Errorf("read %q, with %v", data, err)
	}
	if _, err := files.Read(ctx, "h/a/2"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a deleted file gave %v", err)
	}
	if err := files.Close(); err != nil {
		t.Error(err)
	}
}

func TestDirectory(t *testing.T) { conform(t, "file://"+t.TempDir()) }

// googleStandIn serves the four calls of the JSON API on one bucket, with one object to a page.
func googleStandIn(t *testing.T, stored map[string][]byte) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /storage/v1/b/state/o", func(w http.ResponseWriter, r *http.Request) {
		var page storage.Objects
		for _, name := range slices.Sorted(maps.Keys(stored)) {
			if path.Dir(name)+r.FormValue("delimiter") == r.FormValue("prefix") && name > r.FormValue("pageToken") {
				page = storage.Objects{Items: []*storage.Object{{Name: name}}, NextPageToken: name}
				break
			}
		}
		_ = json.NewEncoder(w).Encode(page)
	})
	mux.HandleFunc("/storage/v1/b/state/o/{name}", func(w http.ResponseWriter, r *http.Request) {
		data, exists := stored[r.PathValue("name")]
		switch {
		case !exists:
			http.NotFound(w, r)
		case r.Method == http.MethodDelete:
			delete(stored, r.PathValue("name"))
		default:
			_, _ = w.Write(data)
		}
	})
	mux.HandleFunc("POST /upload/storage/v1/b/state/o", func(w http.ResponseWriter, r *http.Request) {
		_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		parts := multipart.NewReader(r.Body, parameters["boundary"])
		next := func() []byte {
			part, err := parts.NextPart()
			if err != nil {
				t.Error(err)
				return nil
			}
			data, _ := io.ReadAll(part)
			return data
		}
		var object storage.Object
		_ = json.Unmarshal(next(), &object)
		stored[object.Name] = next()
		_ = json.NewEncoder(w).Encode(object)
	})
	return mux
}

func TestGoogleCloudStorage(t *testing.T) {
	stored := map[string][]byte{}
	server := httptest.NewServer(googleStandIn(t, stored))
	t.Setenv("STORAGE_EMULATOR_HOST", strings.TrimPrefix(server.URL, "http://"))
	conform(t, "gs://state/fleet")
	server.Close()
	if stored["fleet/.pulumi/h/a/1"] == nil {
		t.Errorf("the objects are %v", slices.Collect(maps.Keys(stored)))
	}
}
