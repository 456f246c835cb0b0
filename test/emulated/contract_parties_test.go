//go:build emulated

package emulated

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	iamtypes "github.com/aws/aws-sdk-go-v2/service/iam/types"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/berth-infra/berth/stacks/aws"
	"github.com/berth-infra/berth/stacks/cloud/sandbox"
	"github.com/berth-infra/berth/stacks/clouds/sims"
	h "github.com/berth-infra/berth/test/harness"
)

// party is one provider that the contract binds, with the cloud behind it.
type party struct {
	provider rpc.ResourceProviderClient
	cloud    partyCloud
}

// partyCloud is what the contract does behind a provider's back.
type partyCloud interface {
	// denyAction makes one of IAM's actions fail with AccessDenied until allow is called.
	denyAction(t *testing.T, action string) (allow func())
	tagRole(t *testing.T, role, key, value string)
}

// deny denies an action until the test ends, or until allow is called.
func (p *party) deny(t *testing.T, action string) (allow func()) {
	allow = sync.OnceFunc(p.cloud.denyAction(t, action))
	t.Cleanup(allow)
	return allow
}

// quietEngine is the engine that a plugin logs to.
type quietEngine struct{ rpc.UnimplementedEngineServer }

func (quietEngine) Log(context.Context, *rpc.LogRequest) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// startPlugin runs and configures a plugin as the CLI would: in a process group of its own, with the engine's
// address as its last argument.
func startPlugin(t *testing.T, cmd *exec.Cmd) rpc.ResourceProviderClient {
	stop := make(chan bool)
	engine := h.Must(rpcutil.ServeWithOptions(rpcutil.ServeOptions{Cancel: stop, Init: func(server *grpc.Server) error {
		rpc.RegisterEngineServer(server, quietEngine{})
		return nil
	}}))(t)
	t.Cleanup(func() { close(stop) })
	cmd.Args = append(cmd.Args, fmt.Sprint("127.0.0.1:", engine.Port))
	cmd.Stderr = t.Output()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	out := h.Must(cmd.StdoutPipe())(t)
	h.OK(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The test's context has killed it.
	port := strings.TrimSpace(h.Must(bufio.NewReader(out).ReadString('\n'))(t))
	conn := h.Must(grpc.NewClient("127.0.0.1:"+port, grpc.WithTransportCredentials(insecure.NewCredentials())))(t)
	t.Cleanup(func() { h.OK(t, conn.Close()) })
	provider := rpc.NewResourceProviderClient(conn)
	h.Must(provider.Configure(t.Context(), &rpc.ConfigureRequest{Args: h.Must(structpb.NewStruct(values{"region": "us-east-1"}))(t)}))(t)
	return provider
}

// realBridge runs the program in test/tools/bridge.
func realBridge(t *testing.T) *party {
	cmd := exec.CommandContext(t.Context(), filepath.Join(rig, "sdkv2"))
	cmd.Dir = t.TempDir()
	return &party{provider: startPlugin(t, cmd), cloud: directoryCloud(cmd.Dir)}
}

type directoryCloud string

func (dir directoryCloud) denyAction(t *testing.T, action string) func() {
	mark := filepath.Join(string(dir), action+".denied")
	h.OK(t, os.WriteFile(mark, nil, 0o600))
	return func() { h.OK(t, os.Remove(mark)) }
}

func (dir directoryCloud) tagRole(t *testing.T, role, key, value string) {
	file := filepath.Join(string(dir), role+".json")
	var stored values
	h.OK(t, json.Unmarshal(h.Must(os.ReadFile(file))(t), &stored))
	stored["tags"].(values)[key] = value
	h.OK(t, os.WriteFile(file, h.Must(json.Marshal(stored))(t), 0o600))
}

func sandboxProvider(t *testing.T) *party {
	dir := t.TempDir()
	cloud := h.Must(sandbox.Open(t.Context(), dir, sims.All()))(t)
	t.Cleanup(func() { h.OK(t, cloud.Close()) })
	// The script that the CLI would run takes the engine's address, and does not pass it on.
	h.Must(sandbox.Install(dir, sims.All(), sandbox.InstallOptions{Executable: h.Binary}))(t)
	return &party{provider: startPlugin(t, exec.CommandContext(t.Context(), awsPlugin(filepath.Join(dir, "pulumi")))), cloud: sandboxCloud{cloud}}
}

func awsPlugin(home string) string {
	return filepath.Join(home, "plugins", "resource-aws-v"+aws.PluginVersion, "pulumi-resource-aws")
}

type sandboxCloud struct{ *sandbox.Cloud }

func (c sandboxCloud) denyAction(t *testing.T, action string) func() {
	fault := map[string]sandbox.Fault{
		"CreateRole":               {Op: sandbox.OpCreate, Type: aws.TypeRole},
		"UpdateAssumeRolePolicy":   {Op: sandbox.OpUpdate, Type: aws.TypeRole},
		"TagRole":                  {Op: sandbox.OpUpdate, Type: aws.TypeRole},
		"DeleteRole":               {Op: sandbox.OpDelete, Type: aws.TypeRole},
		"AddRoleToInstanceProfile": {Op: sandbox.OpCreate, Type: aws.TypeInstanceProfile, Partway: true},
	}[action]
	fault.Error = "AccessDenied"
	h.OK(t, c.AddFault(t.Context(), fault))
	return func() { h.OK(t, c.ClearFaults(context.WithoutCancel(t.Context()))) }
}

func (c sandboxCloud) tagRole(t *testing.T, role, key, value string) {
	h.OK(t, c.Set(t.Context(), role, values{"tags." + key: value}))
}

func shimOnMoto(t *testing.T) *party {
	cloud := &motoCloud{moto: newMoto(t, "").(*moto)}
	front := httptest.NewServer(cloud)
	t.Cleanup(front.Close)
	cmd := exec.CommandContext(t.Context(), awsPlugin(pulumiHome()))
	cmd.Env = append(append(os.Environ(), cloud.moto.Env()...), "AWS_ENDPOINT_URL="+front.URL)
	return &party{provider: startPlugin(t, cmd), cloud: cloud}
}

// motoCloud stands in front of the rig's proxy, and denies single actions.
type motoCloud struct {
	moto   *moto
	denied sync.Map
}

func (c *motoCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	form, _ := url.ParseQuery(string(body))
	if _, denied := c.denied.Load(form.Get("Action")); denied {
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, `<ErrorResponse><Error><Code>AccessDenied</Code><Message>not authorized</Message></Error></ErrorResponse>`)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	c.moto.ServeHTTP(w, r)
}

func (c *motoCloud) denyAction(_ *testing.T, action string) func() {
	c.denied.Store(action, true)
	return func() { c.denied.Delete(action) }
}

func (c *motoCloud) tagRole(t *testing.T, role, key, value string) {
	client := iam.NewFromConfig(c.moto.config(placeOf(h.Resource{})))
	h.Must(client.TagRole(t.Context(), &iam.TagRoleInput{RoleName: &role, Tags: []iamtypes.Tag{{Key: &key, Value: &value}}}))(t)
}
