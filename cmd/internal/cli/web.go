package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/pflag"

	"github.com/berth-infra/berth/server"
)

// webFlags are the server's flags that concern HTTP.
type webFlags struct {
	server.Config
	address, cert, key, oidc string
	allowPlain               bool
}

func (w *webFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&w.address, "listen", defaultListen, "the address to serve on")
	flags.StringVar(&w.cert, "tls-cert", "", "a PEM certificate chain; it is read again for each connection")
	flags.StringVar(&w.key, "tls-key", "", "the certificate's private key")
	flags.BoolVar(&w.allowPlain, "allow-plain-http", false, "listen beyond loopback without TLS, as behind a proxy that provides it")
	flags.StringVar(&w.oidc, "oidc-config", "", "a file with an OIDC issuer, and the roles of its tokens")
	flags.IntVar(&w.RateLimit, "rate-limit", server.DefaultRateLimit, "each caller's requests per second")
	flags.IntVar(&w.MaxStreams, "max-streams", server.DefaultMaxStreams, "how many event streams and waits one caller may have open")
	flags.DurationVar(&w.ClientTimeout, "client-timeout", server.DefaultClientTimeout, "how long a client may take to send a request, or to take a part of the answer")
}

// prepare checks the flags and reads their files, before anything is made or bound.
func (w *webFlags) prepare() error {
	address, err := net.ResolveTCPAddr("tcp", w.address)
	switch {
	case err != nil:
		return fmt.Errorf("--listen: %w; write it as HOST:PORT", err)
	case w.RateLimit < 1 || w.MaxStreams < 1 || w.ClientTimeout <= 0:
		return errors.New("--rate-limit, --max-streams and --client-timeout must be positive")
	case (w.cert == "") != (w.key == ""):
		return errors.New("--tls-cert and --tls-key go together; give both")
	case w.cert == "" && !w.allowPlain && !address.IP.IsLoopback():
		return fmt.Errorf("--listen %s is beyond loopback, where tokens would travel in the clear; give --tls-cert and --tls-key, or --allow-plain-http", w.address)
	}
	if w.cert != "" {
		if _, err := w.certificate(nil); err != nil {
			return fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
	}
	if w.oidc == "" {
		return nil
	}
	file, err := os.ReadFile(w.oidc)
	if err != nil {
		return fmt.Errorf("--oidc-config: %w", err)
	}
	w.OIDC, err = server.NewOIDC(file)
	if err != nil {
		return fmt.Errorf("--oidc-config: %w", err)
	}
	return nil
}

// certificate reads the files each time, so that a renewal needs no restart.
func (w *webFlags) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := tls.LoadX509KeyPair(w.cert, w.key)
	return &pair, err
}

func (w *webFlags) listen(ctx context.Context) (listener net.Listener, url string, err error) {
	listener, err = new(net.ListenConfig).Listen(ctx, "tcp", w.address)
	if err != nil {
		return nil, "", fmt.Errorf("%w; give another address with --listen", err)
	}
	if w.cert == "" {
		return listener, "http://" + listener.Addr().String(), nil
	}
	config := &tls.Config{GetCertificate: w.certificate, MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}}
	return tls.NewListener(listener, config), "https://" + listener.Addr().String(), nil
}
