package main

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"
)

// providerFile is the name of Terraform's provider. Run under that name, this program is the relay, which
// stands between the bridge and the provider so that it sees the state that comes with an error.
const providerFile = "terraform-provider-aws"

// relayPath links this program under the provider's name, and returns the link.
func relayPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	link := filepath.Join(filepath.Dir(self), providerFile)
	if err := os.Symlink(self, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}

// relay runs the provider until it ends, and speaks go-plugin's handshake on both sides. That is one line:
// CORE-VERSION|PROTOCOL-VERSION|NETWORK|ADDRESS|grpc|CERTIFICATE.
func relay(ctx context.Context) error {
	// The CLI closes a plugin by interrupting its process group. The provider ignores that, and would be left behind.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	cmd := exec.CommandContext(ctx, filepath.Join(os.Getenv("TEST_RIG"), providerFile))
	cmd.Env = append(os.Environ(), "PLUGIN_CLIENT_CERT=") // Without the client's certificate it serves plain gRPC.
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting the provider: %w", err)
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	handshake := strings.Split(line, "|")
	if err != nil || len(handshake) < 5 || handshake[1] != "5" {
		return errors.Join(fmt.Errorf("the provider's handshake %q is not that of protocol 5", line), err)
	}
	provider, err := grpc.NewClient(handshake[2]+":"+handshake[3], grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return err
	}
	certificate, err := selfSigned()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(certificate)),
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error { return pass(provider, stream) }))
	fmt.Printf("%s|5|tcp|%s|grpc|%s\n", handshake[0], listener.Addr(), base64.RawStdEncoding.EncodeToString(certificate.Certificate[0]))
	ended := make(chan error, 2)
	go func() { ended <- server.Serve(listener) }()
	go func() {
		_, _ = io.Copy(io.Discard, out) // It ends with the provider, whose exit says more.
		ended <- cmd.Wait()
	}()
	return <-ended
}

// pass forwards one call. A message of no known fields keeps its bytes, so the relay needs no schema.
func pass(provider *grpc.ClientConn, stream grpc.ServerStream) error {
	method, _ := grpc.MethodFromServerStream(stream)
	if !strings.HasPrefix(method, "/tfplugin5.Provider/") && method != "/plugin.GRPCController/Shutdown" {
		return status.Error(codes.Unimplemented, "the relay passes on no streams") // go-plugin does without them.
	}
	var request, response emptypb.Empty
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	call := func() ([]byte, error) {
		err := provider.Invoke(stream.Context(), method, &request, &response)
		return response.ProtoReflect().GetUnknown(), err
	}
	var answer []byte
	var err error
	if path := os.Getenv(schemaVariable); path != "" && strings.HasSuffix(method, "/GetSchema") {
		answer, err = shortSchema(path, call)
	} else {
		answer, err = call()
	}
	if err != nil {
		return err
	}
	if strings.HasSuffix(method, "/ApplyResourceChange") {
		answer = hideFailure(request.ProtoReflect().GetUnknown(), answer)
	}
	response.ProtoReflect().SetUnknown(answer)
	return stream.SendMsg(&response)
}

// selfSigned makes the certificate that the bridge insists on.
func selfSigned() (*tls.Certificate, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().AddDate(0, 0, 1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, err
}
