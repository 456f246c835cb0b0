package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/berth-infra/berth/stacks/cloud"
	"github.com/berth-infra/berth/stacks/spec/status"
)

// payload is the body of the format json, in the shape that Standard Webhooks recommends.
type payload struct {
	Type      status.FleetEventType `json:"type"`
	Timestamp time.Time             `json:"timestamp"`
	Data      status.FleetEvent     `json:"data"`
}

// slackMessage turns off Slack's markup and its previews of links.
type slackMessage struct {
	Text        string `json:"text"`
	Markup      bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

// slackText escapes the three characters with which Slack writes mentions and links.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (h *Hook) body(event status.FleetEvent) []byte {
	if h.Format == formatJSON {
		return cloud.Encode(payload{Type: event.Type, Timestamp: event.Time, Data: event})
	}
	source := "berth"
	if event.Sandbox {
		source += " (sandbox)"
	}
	text := fmt.Sprintf("%s: %s %s: %.2000s", source, cmp.Or(event.Cluster, event.Rollout), event.Type, event.Message)
	return cloud.Encode(slackMessage{Text: slackText.Replace(text)})
}

// client follows no redirect, so that events go only to the addresses in the file.
var client = &http.Client{
	Timeout:       15 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// post fails unless the receiver answers with success.
func (h *Hook) post(ctx context.Context, event status.FleetEvent) error {
	body := h.body(event)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	// A restored database gives out its IDs again, so the time is part of what a receiver deduplicates by.
	id := fmt.Sprintf("evt_%d_%d", event.ID, event.Time.UnixMilli())
	now := time.Now() // The receiver compares it with its own clock.
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if h.signer != nil {
		signature, err := h.signer.Sign(id, now, body)
		if err != nil {
			return fmt.Errorf("signing: %w", err)
		}
		request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the receiver answered %d", response.StatusCode)
	}
	return nil
}

func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
