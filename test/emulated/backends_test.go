//go:build emulated

package emulated

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	awscloud "github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/spec/status"
	h "github.com/berth-infra/berth/test/harness"
)

const stateSecretKey = "plantedStateKey"

// stateBucket is a bucket in moto's S3, as the test reads and damages it.
type stateBucket struct {
	*blob.Bucket
	t *testing.T
	// url is the value of --state. It has both kinds of prefix, and the older spellings that Pulumi accepts.
	url string
}

func newStateBucket(t *testing.T) stateBucket {
	port := freePort(t)
	daemon(t, exec.CommandContext(t.Context(), filepath.Join(rig, "moto_server"), "--host", "127.0.0.1", "--port", port), port)
	client := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1:" + port), UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider("test", stateSecretKey, ""),
	})
	h.Must(client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: aws.String("state")}))(t)
	bucket := h.Must(s3blob.OpenBucket(t.Context(), client, "state", nil))(t)
	t.Cleanup(func() { h.OK(t, bucket.Close()) })
	return stateBucket{bucket, t, "s3://state/fleet?prefix=our-&region=us-east-1&disableSSL=true&s3ForcePathStyle=true&endpoint=127.0.0.1:" + port}
}

func (s stateBucket) keys(dir string) (keys []string) {
	objects, _, err := s.ListPage(s.t.Context(), blob.FirstPageToken, 1000, &blob.ListOptions{Prefix: "our-fleet/.pulumi/" + dir})
	h.OK(s.t, err)
	for _, object := range objects {
		keys = append(keys, object.Key)
	}
	return keys
}

func (s stateBucket) read(key string) string {
	return string(h.Must(s.ReadAll(s.t.Context(), key))(s.t))
}

// refusesToStartWithoutThePassphrase takes a server whose data directory has no passphrase, on a state with stack a.
func refusesToStartWithoutThePassphrase(b *h.Berth) {
	out, code := b.Run("", slices.Concat([]string{"serve", "--sandbox", "--listen", "127.0.0.1:0"}, b.Flags)...)
	h.Contains(b.T, out, "is missing or empty, and stack a cannot run")
	h.Equal(b.T, "the exit code", code, 1)
}

func TestStateInS3(t *testing.T) {
	t.Parallel()
	const state = "our-fleet/.pulumi/stacks/berth/a.json"
	bucket := newStateBucket(t)
	b := h.New(t, h.NewSandbox, "--state", bucket.url, "--lease", "10s")
	b.Env = []string{"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=" + stateSecretKey}
	b.Restart()
	cloud := b.Sandbox()

	cloud.HangCreate(awscloud.TypeVPC)
	id := b.Submit("name: a\nspec: {" + oneZone + "}")
	h.Eventually(t, "the create hangs", func() bool { return cloud.Hung() == 1 })
	b.Kill()
	h.Eventually(t, "the run is dead", func() bool { return len(b.Processes("")) == 0 })
	h.Equal(t, "locks of the killed run", len(bucket.keys("locks/")), 1)
	h.Contains(t, bucket.read(state), "pending_operations")
	// Copies under earlier times stand for a long past.
	for i := 10; i < 30; i++ {
		for _, kind := range []string{"history", "checkpoint"} {
			h.OK(t, bucket.Copy(t.Context(), fmt.Sprintf("our-fleet/.pulumi/history/berth/a/a-0%d.%s.json", i, kind), state, nil))
		}
	}
	b.Restart()
	b.Succeeds(id)
	h.Equal(t, "VPCs made", len(cloud.Writes(sandbox.OpCreate, awscloud.TypeVPC)), 1)
	h.Equal(t, "locks", bucket.keys("locks/"), nil)
	history := bucket.keys("history/")
	h.Equal(t, "files in the history, and backups", []int{len(history), len(bucket.keys("backups/"))}, []int{20, 0})
	h.Contains(t, history[19], "/a-1")

	h.OK(t, bucket.WriteAll(t.Context(), state, []byte(bucket.read(state)[:100]), nil))
	message := b.Fails(b.Remove("a"), status.ReasonStateUnreadable).Error.Message
	h.Contains(t, message, "copy s3://state/"+history[18]+" over s3://state/"+state+",")
	h.OK(t, bucket.Copy(t.Context(), state, history[18], nil))

	// A replica with an empty data directory needs the passphrase, and nothing else.
	b.Kill()
	passphrase := filepath.Join(b.DataDir, "passphrase")
	variable := "BERTH_PASSPHRASE=" + string(h.Must(os.ReadFile(passphrase))(t))
	h.OK(t, os.Remove(passphrase))
	refusesToStartWithoutThePassphrase(b)
	b.Env = append(b.Env, variable)
	b.Restart()

	// Some errors repeat the request that they refuse.
	cloud.Fault(sandbox.Fault{Op: sandbox.OpUpdate, Type: awscloud.TypeVPC, Error: "AuthFailure: signed with " + stateSecretKey})
	b.Ends(h.Must(b.Propose("a", "{paused: true, tags: {a: b}}", false))(t), status.Failed)
	h.Contains(t, bucket.read(state), "signed with [redacted]")
	for _, key := range bucket.keys("") {
		if strings.Contains(bucket.read(key), stateSecretKey) {
			t.Errorf("%s holds the secret", key)
		}
	}

	cloud.Heal()
	b.Destroy("a")
	h.Equal(t, "what is left in the bucket", bucket.keys(""), []string{"our-fleet/.pulumi/meta.yaml"})
}

func TestDamagedStateInPostgreSQL(t *testing.T) {
	s := newSite(t)
	b := s.replica("same")
	b.Restart()
	text := "name: a\nspec: {" + oneZone + "}"
	b.Apply(text)
	b.Change("a", "{driftPolicy: Repair}")
	refusesToStartWithoutThePassphrase(s.replica(""))

	conn := s.connect()
	h.Must(conn.Exec(t.Context(), `UPDATE pulumi_state SET data = json_build_object('data', left(data ->> 'data', 100)) WHERE key LIKE '%/a.json'`))(t)
	message := b.Fails(b.Submit(text), status.ReasonStateUnreadable).Error.Message
	h.Contains(t, message, "run `UPDATE pulumi_state")
	h.Must(conn.Exec(t.Context(), regexp.MustCompile("`(.*)`").FindStringSubmatch(message)[1]))(t)
	b.Apply(text)
	b.Expect("a", status.Ready, status.True, "")
}
