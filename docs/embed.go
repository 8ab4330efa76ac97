// Package docs carries the part of the manual that the skillhold command prints.
// It is no part of the library's API.
package docs

import _ "embed" // for the page

// Findings is findings.md. Its wording may change.
//
//go:embed findings.md
var Findings string
