// Package apitest serves berth's HTTP API within the test's process, over a real service and a real database.
// The workers do not run, so an operation stays queued and no process is ever started.
package apitest

import (
	"log/slog"
	"net/http/httptest"
	"testing"

	"github.com/berth-infra/berth/automation"
	"github.com/berth-infra/berth/server"
	"github.com/berth-infra/berth/server/api"
	"github.com/berth-infra/berth/server/client"
	"github.com/berth-infra/berth/stacks/spec/access"
	h "github.com/berth-infra/berth/test/harness"
)

// Server is the API with a client that holds the admin token. Of Berth's methods, only the requests apply.
type Server struct {
	*h.Berth
	Service *automation.Service

	config server.Config
	web    *httptest.Server
}

// Start serves the API until the test ends. It fills in the config's service, admin token and log.
func Start(t *testing.T, config server.Config) *Server {
	config.AdminToken = h.Token
	config.Log = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError}))
	b := &h.Berth{Client: &client.Client{Token: h.Token}, T: t, DataDir: t.TempDir()}
	b.Cloud = h.NewSandbox(t, b.DataDir)
	s := &Server{Berth: b, config: config}
	s.open()
	t.Cleanup(s.close)
	return s
}

// Restart closes the service, and opens a new one on the same data directory.
func (s *Server) Restart() {
	s.close()
	s.open()
}

func (s *Server) open() {
	config := automation.DefaultConfig()
	config.DataDir = s.DataDir
	config.Cloud = s.Sandbox().Cloud
	config.Sandbox = true
	config.Log = s.config.Log
	s.Service = h.Must(automation.Open(s.T.Context(), config))(s.T)
	s.config.Service = s.Service
	// The whole http.Server is used, and not only its handler, since it holds the timeouts.
	s.web = httptest.NewUnstartedServer(nil)
	s.web.Config = server.New(s.config)
	s.web.Start()
	s.URL = s.web.URL
}

func (s *Server) close() {
	s.web.CloseClientConnections()
	s.web.Close()
	h.OK(s.T, s.Service.Close())
}

// NewToken makes a named token, and returns its secret.
func (s *Server) NewToken(name string, role access.Role) string {
	s.T.Helper()
	wanted := api.TokenRequest{Caller: access.Caller{Name: name, Grant: access.Grant{Role: role}}}
	return h.Must(s.CreateToken(s.T.Context(), wanted))(s.T).Secret
}
