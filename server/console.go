package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-infra/berth/server/internal/console"
	"github.com/berth-infra/berth/stacks/cloud"
)

const (
	assetPath     = "/console/:file"
	pageAssetPath = "/console/pages/:file"
	sessionPath   = "/console/session"
	startersPath  = "/console/starters"

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)

// starter is the file of a small cluster on one cloud.
type starter struct {
	Cloud string `json:"cloud"`
	Text  string `json:"text"`
}

func (s *server) consoleRoutes(e *echo.Echo) {
	e.GET("/", func(c echo.Context) error { return echo.StaticFileHandler("index.html", console.Files)(c) })
	e.GET(assetPath, func(c echo.Context) error { return echo.StaticFileHandler(c.Param("file"), console.Files)(c) })
	e.GET(pageAssetPath, func(c echo.Context) error { return echo.StaticFileHandler("pages/"+c.Param("file"), console.Files)(c) })
	e.GET(startersPath, func(c echo.Context) error {
		var starters []starter
		for _, each := range cloud.All() {
			starters = append(starters, starter{Cloud: each.Traits().Title, Text: each.Traits().Starter})
		}
		return c.JSON(http.StatusOK, starters)
	})
	e.GET(sessionPath, s.getSession)
	e.POST(sessionPath, s.signIn)
	e.DELETE(sessionPath, s.signOut)
}
