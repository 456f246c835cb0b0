// Package console holds the web console's files, which are served as they are written.
package console

import (
	"embed"
	"io/fs"
)

//go:embed *.html *.css *.js *.svg pages/*.js
var files embed.FS

// Files are the console's.
var Files fs.FS = files
