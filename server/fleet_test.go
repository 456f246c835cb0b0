package server_test

import (
	"testing"

	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

func TestBadPlatformTagsAreRefusedByField(t *testing.T) {
	b := start(t, server.Config{})
	for body, field := range map[string]string{
		"{tags: {a: 'x,y'}}":          "tags.a",
		"{aws: {'aws:x': y}}":         "aws.aws:x",
		"{azure: {'a/b': y}}":         "azure.a/b",
		"{tags: {berth-uid: y}}":      "tags.berth-uid",
		"{tag: {a: b}}":               "tag",
		"{strategy: {firstWave: -1}}": "strategy",
	} {
		_, err := b.SetPlatformTags(t.Context(), []byte(body), client.TagOptions{})
		h.Equal(t, "the field at fault in "+body, h.Refused(t, err, status.CodeInvalid).Errors[0].Field, field)
	}
	h.Equal(t, "rollouts", h.Must(b.Rollouts(t.Context()))(t), nil)
}
