package document_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/document"
)

// FuzzRead demands that no text makes the way from a request to a plan panic, and that a valid cluster
// means the same once it has been stored and read again.
func FuzzRead(f *testing.F) {
	paths, err := filepath.Glob("../../examples/*.yaml")
	if err != nil || len(paths) == 0 {
		f.Fatal("no examples: ", err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Add([]byte("a: &a [*a]\nspec: &s {<<: *s, tags: {? [x] : y}}"))
	f.Add([]byte(`{"name":"a","spec":{"aws":{"region":"us-east-1","account":"123456789012"},"network":{"id":"vpc-0abc","workerSubnets":[{"cidr":"10.0.0.0/24","zone":"us-east-1a"}]},` +
		`"identity":{"roles":[{"name":"r","services":["eks.amazonaws.com"],"policy":"{\"Statement\":{\"Effect\":\"Allow\",\"Action\":\"*\",\"Resource\":\"*\"}}"}]}}}`))
	base := document.Read([]byte("{name: a, spec: {aws: {region: us-east-1, account: '123456789012'}}}")).Cluster
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, doc := range []document.Document{document.Read(data), document.Patch(base, data)} {
			if len(doc.Check(cloud.CheckUpdate("a", base.Spec, doc.Spec)...)) > 0 && len(doc.Check()) > 0 {
				continue
			}
			_, _ = cloud.Forecast(cloud.Input{Name: doc.Name, UID: "uid", Spec: doc.Spec}) // It may refuse.
			stored, err := json.Marshal(doc.Cluster)
			again := document.Read(stored)
			if faults := again.Check(); err != nil || len(faults) > 0 || !cloud.Equivalent(doc.Name, doc.Spec, again.Spec) {
				t.Fatalf("%s changed when it was stored: %v %v", stored, err, faults)
			}
		}
	})
}
