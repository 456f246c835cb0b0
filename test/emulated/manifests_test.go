//go:build emulated

package emulated

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	h "github.com/berth-infra/berth/test/harness"
)

func TestAPIServerAcceptsTheManifests(t *testing.T) {
	t.Parallel()
	k := newAPIServer(t)
	pods := 0
	for text := range strings.SplitSeq(string(h.Must(os.ReadFile(filepath.Join(h.Root(), "examples", "deploy", "berth.yaml")))(t)), "\n---\n") {
		resource, object := k.find(text)
		h.Must(resource.Create(t.Context(), object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}))(t)
		// No controller runs, and only a pod is held to its namespace's security level.
		if template, ok, _ := unstructured.NestedMap(object.Object, "spec", "template", "spec"); ok {
			resource, pod := k.find("{apiVersion: v1, kind: Pod, metadata: {name: berth, namespace: berth}}")
			pod.Object["spec"] = template
			h.Must(resource.Create(t.Context(), pod, metav1.CreateOptions{}))(t)
			pods++
		}
	}
	h.Equal(t, "pods", pods, 1)
}
