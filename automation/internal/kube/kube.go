// Package kube reads from Kubernetes: whether an object exists, and the tags of OpenShift's
// Infrastructure object. All writes go through Pulumi.
package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/berth-infra/berth/stacks/cloud"
)

const callTimeout = 10 * time.Second

// ErrNoContext means that the kubeconfig has no context of that name.
var ErrNoContext = errors.New("the server's kubeconfig has no such context")

// Cluster is one API server.
type Cluster struct {
	client dynamic.Interface
}

// Connect reads the kubeconfig anew, so that contexts and credentials can change without a restart.
// It never falls back on the ambient kubeconfig: a spec may use only what the server was given.
func Connect(kubeconfig, contextName string) (*Cluster, error) {
	if kubeconfig == "" {
		return nil, ErrNoContext
	}
	loaded, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		// The parser's own error could quote a credential.
		return nil, fmt.Errorf("%s is missing or is not a kubeconfig", kubeconfig)
	}
	if loaded.Contexts[contextName] == nil {
		return nil, ErrNoContext
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*loaded, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig's context: %w", err)
	}
	config.QPS = 50
	config.Burst = 100
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("creating a Kubernetes client: %w", err)
	}
	return &Cluster{client: client}, nil
}

// Instance returns an object's UID, or "" if it does not exist, is being deleted, or is of a kind that is not served.
func (c *Cluster) Instance(ctx context.Context, ref cloud.Ref) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)) // It is right for berth's few kinds.
	object, err := c.client.Resource(resource).Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return "", nil
	case err != nil || object.GetDeletionTimestamp() != nil:
		return "", err
	}
	return string(object.GetUID()), nil
}
