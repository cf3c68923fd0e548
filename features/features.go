// Package features is the behaviour contract, in Gherkin.
package features

import "embed"

// Files holds the built-in suite, in a folder per profile, and rules.txt, which defines its rule tags.
//
//go:embed */*.feature rules.txt
var Files embed.FS
