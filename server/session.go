package server

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-infra/berth/stacks/spec/access"
	"github.com/berth-infra/berth/stacks/spec/status"
)

const (
	cookieName  = "berth_session"
	csrfHeader  = "Berth-Csrf"
	sessionLife = 12 * time.Hour
	// maxCookie is what browsers keep.
	maxCookie = 4000
)

// session is what the cookie holds, sealed. It holds the token itself, so revoking the token ends the session.
// The database holds its ID until its owner signs out, which ends every copy of the cookie.
type session struct {
	ID, Token, CSRF string
}

// sessionReply tells the console who is signed in. Caller is nil if nobody is.
type sessionReply struct {
	Caller  *access.Caller `json:"caller"`
	CSRF    string         `json:"csrf,omitempty"`
	Sandbox bool           `json:"sandbox"`
	// Ended is true if the browser holds the cookie of a session that no longer counts.
	Ended bool `json:"ended,omitempty"`
}

func (s *server) sealer() cipher.AEAD {
	key := s.Service.SessionKey()
	block, _ := aes.NewCipher(key[:]) // The key has a valid length, and the block is AES.
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

// sessionOf is empty unless the request has a cookie that this database's servers made, for a session that has not ended.
func (s *server) sessionOf(request *http.Request) (session, error) {
	opened, ok := s.openCookie(request)
	if !ok {
		return session{}, nil
	}
	live, err := s.Service.HasSession(request.Context(), opened.ID)
	if err != nil || !live {
		return session{}, err
	}
	return opened, nil
}

func (s *server) openCookie(request *http.Request) (opened session, ok bool) {
	cookie, err := request.Cookie(cookieName)
	if err != nil {
		return session{}, false
	}
	sealed, _ := base64.RawURLEncoding.DecodeString(cookie.Value) // What is not base64 does not open.
	data, err := s.sealer().Open(nil, nil, sealed, nil)
	ok = err == nil && json.Unmarshal(data, &opened) == nil
	return opened, ok
}

var errForged = newProblem(status.CodeForbidden, "this request did not come from the console; reload the page")

// provenSession is the session in a request's cookie. A browser also sends the cookie with requests that
// other sites cause, so a request that writes must prove that its sender could read the session.
func (s *server) provenSession(request *http.Request) (session, error) {
	opened, err := s.sessionOf(request)
	if err != nil {
		return session{}, err
	}
	proven := subtle.ConstantTimeCompare([]byte(request.Header.Get(csrfHeader)), []byte(opened.CSRF)) == 1
	if opened.Token != "" && request.Method != http.MethodGet && !proven {
		return session{}, errForged
	}
	return opened, nil
}

func setCookie(c echo.Context, value string, maxAge int) {
	c.SetCookie(&http.Cookie{ //nolint:gosec // Over plain HTTP a browser would drop a secure cookie.
		Name: cookieName, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: c.Scheme() == "https",
	})
}

func (s *server) getSession(c echo.Context) error {
	opened, err := s.sessionOf(c.Request())
	if err != nil {
		return err
	}
	caller, err := s.holderOf(c.Request().Context(), opened.Token)
	if err != nil {
		return err
	}
	ended := caller == nil && len(c.Request().CookiesNamed(cookieName)) > 0
	return c.JSON(http.StatusOK, sessionReply{Caller: caller, CSRF: opened.CSRF, Sandbox: s.Service.Sandbox(), Ended: ended})
}

func (s *server) signOut(c echo.Context) error {
	opened, err := s.provenSession(c.Request())
	if err != nil {
		return err
	}
	if opened.ID != "" {
		if err := s.Service.EndSession(c.Request().Context(), opened.ID); err != nil {
			return err
		}
	}
	setCookie(c, "", -1)
	return c.NoContent(http.StatusNoContent)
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
	begun := session{ID: rand.Text(), Token: strings.TrimSpace(form.Token), CSRF: rand.Text()}
	caller, err := s.authenticate(c, begun.Token)
	if err != nil {
		return err
	}
	exchangeOf(c.Request().Context()).caller = caller
	data, err := json.Marshal(begun)
	if err != nil {
		return fmt.Errorf("encoding the session: %w", err)
	}
	value := base64.RawURLEncoding.EncodeToString(s.sealer().Seal(nil, nil, data, nil)) //nolint:gosec // This sealer makes its own random nonce.
	if len(value) > maxCookie {
		return newProblem(status.CodeTooLarge, "this token is too long for a cookie; sign in with a named token")
	}
	// The new cookie replaces the browser's last, whose owner could then no longer sign out of it.
	if replaced, ok := s.openCookie(c.Request()); ok {
		if err := s.Service.EndSession(c.Request().Context(), replaced.ID); err != nil {
			return err
		}
	}
	if err := s.Service.BeginSession(c.Request().Context(), begun.ID, caller.Name, sessionLife); err != nil {
		return err
	}
	setCookie(c, value, int(sessionLife.Seconds()))
	return c.JSON(http.StatusOK, sessionReply{Caller: caller, CSRF: begun.CSRF, Sandbox: s.Service.Sandbox()})
}
