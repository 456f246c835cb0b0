package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// kind is one type of IAM resource. The working directory is its cloud: the file ID.json holds a resource's
// attributes, and a file named ACTION.denied makes that action fail.
type kind struct {
	// action is the noun in the names of its actions, as in CreateRole and TagRole.
	action string
	// key is the attribute that gives the ID.
	key string
	// updates holds the action that changes each attribute.
	updates map[string]string
	// later is an attribute that a create sets by a second call.
	later string
}

func (k kind) resource(attributes map[string]*schema.Schema) *schema.Resource {
	text := &schema.Schema{Type: schema.TypeString}
	attributes["tags"] = &schema.Schema{Type: schema.TypeMap, Optional: true, Elem: text}
	attributes["tags_all"] = &schema.Schema{Type: schema.TypeMap, Optional: true, Computed: true, Elem: text}
	return &schema.Resource{
		Schema: attributes, CreateContext: thenRead(k.create), UpdateContext: thenRead(k.update), ReadContext: thenRead(nil),
		DeleteContext: k.delete, Importer: &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
		CustomizeDiff: func(_ context.Context, d *schema.ResourceDiff, _ any) error {
			return d.SetNew("tags_all", d.Get("tags"))
		},
	}
}

// thenRead follows a write, if there is one and it succeeds, with a read.
func thenRead(write func(*schema.ResourceData) error) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
		if write != nil {
			if err := write(d); err != nil {
				return diag.FromErr(err)
			}
		}
		return diag.FromErr(read(d))
	}
}

func (k kind) create(d *schema.ResourceData) error {
	id := strings.TrimPrefix(fmt.Sprint(d.Get(k.key)), "https://")
	stored := map[string]any{k.key: id, "tags": d.Get("tags")}
	for name := range k.updates {
		stored[name] = attribute(d, name)
	}
	if k.later != "" {
		stored[k.later] = ""
	}
	if err := save("Create"+k.action, id, stored); err != nil {
		return err
	}
	d.SetId(id)
	if k.later == "" {
		return nil
	}
	stored[k.later] = d.Get(k.later)
	return save(k.updates[k.later], id, stored)
}

func (k kind) update(d *schema.ResourceData) error {
	stored, err := load(d.Id())
	if err != nil {
		return err
	}
	if d.HasChange("tags_all") {
		old, now := d.GetChange("tags_all")
		tags := object(stored["tags"])
		maps.DeleteFunc(tags, func(key string, _ any) bool { return object(old)[key] != nil })
		maps.Copy(tags, object(now))
		stored["tags"] = tags
		if err := save("Tag"+k.action, d.Id(), stored); err != nil {
			return err
		}
	}
	for name, action := range k.updates {
		if !d.HasChange(name) {
			continue
		}
		stored[name] = attribute(d, name)
		if err := save(action, d.Id(), stored); err != nil {
			return err
		}
	}
	return nil
}

func (k kind) delete(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	if err := authorize("Delete" + k.action); err != nil {
		return diag.FromErr(err)
	}
	return diag.FromErr(os.Remove(d.Id() + ".json"))
}

func read(d *schema.ResourceData) error {
	stored, err := load(d.Id())
	if errors.Is(err, fs.ErrNotExist) {
		d.SetId("")
		return nil
	}
	if err != nil {
		return err
	}
	stored["tags_all"] = stored["tags"]
	for name, value := range stored {
		if err := d.Set(name, value); err != nil {
			return err
		}
	}
	return nil
}

func attribute(d *schema.ResourceData, name string) any {
	if set, ok := d.Get(name).(*schema.Set); ok {
		return set.List()
	}
	return d.Get(name)
}

func object(value any) map[string]any {
	if entries, ok := value.(map[string]any); ok {
		return entries
	}
	return map[string]any{}
}

func load(id string) (stored map[string]any, err error) {
	data, err := os.ReadFile(id + ".json")
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(data, &stored)
	return stored, err
}

func authorize(action string) error {
	if _, err := os.Stat(action + ".denied"); err == nil {
		return fmt.Errorf("api error AccessDenied: not authorized to perform iam:%s", action)
	}
	return nil
}

func save(action, id string, stored map[string]any) error {
	if err := authorize(action); err != nil {
		return err
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return os.WriteFile(id+".json", data, 0o600)
}
