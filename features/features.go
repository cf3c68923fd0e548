// Package features is the behaviour contract, in Gherkin.
package features

import "embed"

// Files holds the built-in suite, in a folder per profile.
//
//go:embed */*.feature
var Files embed.FS
