package kube

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/berth-infra/berth/stacks/cloud"
)

var infrastructures = schema.GroupVersionResource{Group: "config.openshift.io", Version: "v1", Resource: "infrastructures"}

// Tags are an Infrastructure object's resource tags, by platform.
type Tags map[string]map[string]string

type platformStatus struct {
	ResourceTags []struct {
		Key   string `json:"key"`
		Value string `json:"value"`
	} `json:"resourceTags"`
}

// tags keeps the first of two entries with one key, as OpenShift's own operators do.
func (p platformStatus) tags() map[string]string {
	tags := map[string]string{}
	for _, tag := range p.ResourceTags {
		if _, seen := tags[tag.Key]; !seen {
			tags[tag.Key] = tag.Value
		}
	}
	return tags
}

// tagsOf relies on OpenShift naming each cloud's status as berth names that cloud's platform.
func tagsOf(object *unstructured.Unstructured) (Tags, error) {
	found := Tags{}
	for _, c := range cloud.All() {
		platform := c.Traits().Platform
		field, _, err := unstructured.NestedFieldNoCopy(object.Object, "status", "platformStatus", platform)
		var status platformStatus
		if err == nil {
			err = json.Unmarshal(cloud.Encode(field), &status)
		}
		if err != nil {
			return nil, fmt.Errorf("reading status.platformStatus.%s: %w", platform, err)
		}
		found[platform] = status.tags()
	}
	return found, nil
}

// WatchInfrastructure calls see with the tags of the Infrastructure object named cluster, now and after
// each change, until ctx ends or the watch fails. While the object is missing see is not called.
func (c *Cluster) WatchInfrastructure(ctx context.Context, see func(Tags) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	const selector = "metadata.name=cluster"
	resource := c.client.Resource(infrastructures)
	informer := cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.FieldSelector = selector
			return resource.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.FieldSelector = selector
			return resource.Watch(ctx, options)
		},
	}, &unstructured.Unstructured{}, 0, nil)
	changed := func(object any) {
		current, _ := object.(*unstructured.Unstructured)
		// An object that has just been made has no status at all yet. That says nothing of its tags.
		if current == nil || current.Object["status"] == nil {
			return
		}
		tags, err := tagsOf(current)
		if err == nil {
			err = see(tags)
		}
		if err != nil {
			stop(err)
		}
	}
	handler := cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }}
	if _, err := informer.AddEventHandler(handler); err != nil {
		return fmt.Errorf("setting up the watch: %w", err)
	}
	// Ending on a failure lets the caller connect again, with whatever the kubeconfig says by then.
	if err := informer.SetWatchErrorHandler(func(_ *cache.Reflector, err error) { stop(err) }); err != nil {
		return fmt.Errorf("setting up the watch: %w", err)
	}
	informer.RunWithContext(ctx)
	return context.Cause(ctx)
}
