package server

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-infra/berth/server/internal/console"
	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	assetPath   = "/console/:file"
	sessionPath = "/console/session"
	cookieName  = "berth_session"
	csrfHeader  = "Berth-Csrf"
	sessionLife = 12 * time.Hour
	// maxCookie is what browsers keep.
	maxCookie = 4000

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// session is what the cookie holds, sealed. It holds the token itself, so revoking that ends the session.
type session struct {
	Token, CSRF string
	Ends        time.Time
}

// sessionReply tells the console who is signed in. Caller is nil if nobody is.
type sessionReply struct {
	Caller  *access.Caller `json:"caller"`
	CSRF    string         `json:"csrf,omitempty"`
	Sandbox bool           `json:"sandbox"`
}

func (s *server) sealer() cipher.AEAD {
	key := s.Service.SessionKey()
	block, _ := aes.NewCipher(key[:]) // The key has a valid length, and the block is AES.
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

// sessionOf is empty unless the request has a cookie that this database's servers made, and that has not run out.
func (s *server) sessionOf(request *http.Request) (opened session) {
	cookie, err := request.Cookie(cookieName)
	if err != nil {
		return session{}
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // What is not base64 does not open.
	data, err := s.sealer().Open(nil, nil, sealed, nil)
	if err != nil || json.Unmarshal(data, &opened) != nil || time.Now().After(opened.Ends) {
		return session{}
	}
	return opened
}

var errForged = newProblem(status.CodeForbidden, "this request did not come from the console; reload the page")

// sessionToken is the token in a request's cookie. A browser sends that with requests that other sites
// cause, so one that writes must also prove that it could read the session.
func (s *server) sessionToken(request *http.Request) (string, error) {
	opened := s.sessionOf(request)
	if opened.Token != "" && request.Method != http.MethodGet && subtle.ConstantTimeCompare([]byte(request.Header.Get(csrfHeader)), []byte(opened.CSRF)) != 1 {
		return "", errForged
	}
	return opened.Token, nil
}

func setCookie(c echo.Context, value string, maxAge int) {
	c.SetCookie(&http.Cookie{ //nolint:gosec // Over plain HTTP a browser would drop a secure cookie.
		Name: cookieName, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: c.Scheme() == "https",
	})
}

func (s *server) consoleRoutes(e *echo.Echo) {
	e.GET("/", func(c echo.Context) error { return echo.StaticFileHandler("index.html", console.Files)(c) })
	e.GET(assetPath, func(c echo.Context) error { return echo.StaticFileHandler(c.Param("file"), console.Files)(c) })
	e.GET(sessionPath, func(c echo.Context) error {
		opened := s.sessionOf(c.Request())
		caller, err := s.callerOf(c.Request().Context(), opened.Token)
		if err != nil {
			return err
		}
		return c.JSON(http.StatusOK, sessionReply{caller, opened.CSRF, s.Service.Sandbox()})
	})
	e.POST(sessionPath, s.signIn)
	e.DELETE(sessionPath, func(c echo.Context) error {
		if _, err := s.sessionToken(c.Request()); err != nil {
			return err
		}
		setCookie(c, "", -1)
		return c.NoContent(http.StatusNoContent)
	})
}

func (s *server) signIn(c echo.Context) error {
	if http.NewCrossOriginProtection().Check(c.Request()) != nil {
		return errForged
	}
	var form struct {
		Token string `json:"token"`
	}
	if json.NewDecoder(io.LimitReader(c.Request().Body, 64<<10)).Decode(&form) != nil {
		return newProblem(status.CodeBadRequest, `send {"token": "..."}`)
	}
	begun := session{Token: strings.TrimSpace(form.Token), CSRF: rand.Text(), Ends: time.Now().Add(sessionLife)}
	caller, err := s.authenticate(c, begun.Token)
	if err != nil {
		return err
	}
	exchangeOf(c.Request().Context()).caller = caller
	data, err := json.Marshal(begun)
	if err != nil {
		return err
	}
	value := base64.RawURLEncoding.EncodeToString(s.sealer().Seal(nil, nil, data, nil)) //nolint:gosec // This sealer makes its own random nonce.
	if len(value) > maxCookie {
		return newProblem(status.CodeTooLarge, "this token is too long for a cookie; sign in with a named token")
	}
	setCookie(c, value, int(sessionLife.Seconds()))
	return c.JSON(http.StatusOK, sessionReply{caller, begun.CSRF, s.Service.Sandbox()})
}
