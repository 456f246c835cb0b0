package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	h "github.com/berth-infra/berth/test/harness"
)

func file(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	h.OK(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestTLSIsNeededBeyondLoopback(t *testing.T) {
	// Go's test certificate is for 127.0.0.1.
	donor := httptest.NewTLSServer(http.NotFoundHandler())
	donor.Close()
	pair := donor.TLS.Certificates[0]
	cert := file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
	key := file(t, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: h.Must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))(t)})))
	b, _ := start(t, "--tls-cert", cert, "--tls-key", key)
	h.Contains(t, b.URL, "https://")
	h.Contains(t, run(b, 0, tiny("a", ""), "apply -f - --ca-file "+cert), "up succeeded")
	h.Contains(t, run(b, 1, "", "get"), "certificate")
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		h.Contains(t, run(b, 1, "", "serve --sandbox --listen "+address), "--allow-plain-http")
	}
	h.Contains(t, run(b, 1, "", "serve --sandbox --tls-cert "+cert), "--tls-key")
}
