//go:build emulated

package emulated

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	h "github.com/berth-infra/berth/test/harness"
)

const kubeToken = "token-that-must-stay-in-the-kubeconfig"

// apiServer is a real kube-apiserver on its own etcd. Its kubeconfig has the contexts management, workload and hub.
type apiServer struct {
	t               *testing.T
	dir, port, etcd string
	kubeconfig      string
	client          dynamic.Interface
	process         *process
}

func newAPIServer(t *testing.T) *apiServer {
	k := &apiServer{t: t, dir: t.TempDir(), port: freePort(t)}
	port := freePort(t)
	k.etcd, k.kubeconfig = "http://127.0.0.1:"+port, filepath.Join(k.dir, "kubeconfig")
	peer := "http://127.0.0.1:" + freePort(t)
	daemon(t, exec.CommandContext(t.Context(), filepath.Join(rig, "etcd"), "--data-dir", filepath.Join(k.dir, "etcd"), "--unsafe-no-fsync",
		"--listen-client-urls", k.etcd, "--advertise-client-urls", k.etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer), port)

	key := x509.MarshalPKCS1PrivateKey(h.Must(rsa.GenerateKey(rand.Reader, 2048))(t))
	for name, text := range map[string]string{
		"key.pem":    string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: key})),
		"tokens.csv": kubeToken + ",admin,1,system:masters\n",
		"kubeconfig": fmt.Sprintf(`{apiVersion: v1, kind: Config,
			clusters: [{name: c, cluster: {server: "https://127.0.0.1:%s", certificate-authority: %q}}],
			users: [{name: u, user: {token: %s}}],
			contexts: [{name: management, context: &c {cluster: c, user: u}}, {name: workload, context: *c}, {name: hub, context: *c}]}`,
			k.port, filepath.Join(k.dir, "apiserver.crt"), kubeToken),
	} {
		h.OK(t, os.WriteFile(filepath.Join(k.dir, name), []byte(strings.Replace(text, "{apiVersion", "---\n{apiVersion", 1)), 0o600))
	}
	k.start()
	return k
}

func (k *apiServer) start() {
	t, key := k.t, filepath.Join(k.dir, "key.pem")
	cmd := exec.CommandContext(t.Context(), filepath.Join(rig, "kube-apiserver"), "--etcd-servers", k.etcd, "--cert-dir", k.dir,
		"--bind-address", "127.0.0.1", "--advertise-address", "127.0.0.1", "--secure-port", k.port, "--endpoint-reconciler-type", "none",
		"--service-cluster-ip-range", "10.0.0.0/24", "--authorization-mode", "RBAC", "--token-auth-file", filepath.Join(k.dir, "tokens.csv"),
		"--service-account-issuer", "https://127.0.0.1", "--service-account-key-file", key, "--service-account-signing-key-file", key)
	k.process = daemon(t, cmd, k.port)
	k.process.await("the API server answers", func() bool {
		config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
			&clientcmd.ClientConfigLoadingRules{ExplicitPath: k.kubeconfig}, &clientcmd.ConfigOverrides{CurrentContext: "hub"}).ClientConfig()
		if err != nil {
			return false // It has not written its certificate yet.
		}
		config.QPS = -1
		k.client = h.Must(dynamic.NewForConfig(config))(t)
		resource, object := k.find("{apiVersion: v1, kind: Namespace, metadata: {name: default}}")
		_, err = resource.Get(t.Context(), object.GetName(), metav1.GetOptions{})
		return err == nil
	})
}

func (k *apiServer) stop() { k.process.stop() }

func (k *apiServer) find(text string) (dynamic.ResourceInterface, *unstructured.Unstructured) {
	object := &unstructured.Unstructured{}
	h.OK(k.t, yaml.Unmarshal([]byte(text), &object.Object))
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return k.client.Resource(resource).Namespace(object.GetNamespace()), object
}

// apply writes an object as its owner would, and waits for its kind to be served.
func (k *apiServer) apply(text string, subresources ...string) {
	k.t.Helper()
	resource, object := k.find(text)
	h.Eventually(k.t, object.GetKind()+" is served", func() bool {
		_, err := resource.Apply(k.t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: "owner"}, subresources...)
		if !apierrors.IsNotFound(err) {
			h.OK(k.t, err)
		}
		return err == nil
	})
}

// read decodes the object that text names, and reports whether it exists.
func (k *apiServer) read(text string, into any) bool {
	k.t.Helper()
	resource, object := k.find(text)
	live, err := resource.Get(k.t.Context(), object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false
	}
	h.OK(k.t, err)
	h.OK(k.t, yaml.Unmarshal(h.Must(live.MarshalJSON())(k.t), into))
	return true
}

func (k *apiServer) remove(text string) {
	resource, object := k.find(text)
	h.OK(k.t, resource.Delete(k.t.Context(), object.GetName(), metav1.DeleteOptions{}))
}

// define adds a cluster-scoped kind with a status subresource, and with the schema of its spec.
func (k *apiServer) define(group, kind, specSchema string) {
	k.apply(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]ss.%[1]s},
		spec: {group: %[1]s, scope: Cluster, names: {kind: %[2]s, plural: %[3]ss}, versions: [{name: v1, served: true, storage: true,
		subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {spec: %[4]s,
		status: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}]}}`, group, kind, strings.ToLower(kind), specSchema))
}
