package workspace

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// encodings are the ways in which programs change a text as they log it.
var encodings = []func(string) string{
	func(text string) string { return unquoted(strconv.Quote(text)) },
	func(text string) string { return jsonEscaped(text, true) },
	func(text string) string { return jsonEscaped(text, false) },
	// Some JSON libraries also escape slashes, and some all that is not ASCII.
	func(text string) string { return strings.ReplaceAll(jsonEscaped(text, false), "/", `\/`) },
	func(text string) string { return asciiEscaped(jsonEscaped(text, false)) },
	url.QueryEscape,
	url.PathEscape,
	func(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") },
	func(text string) string { return (&url.URL{Path: text}).EscapedPath() },
	func(text string) string { return url.User(text).String() },
}

// encodingDepth allows for a URL in a quoted error in a line of JSON.
const encodingDepth = 3

// spellings returns every text that stands for one of the secrets. Each line of a secret counts by itself.
func spellings(secrets []string) []string {
	found := map[string]bool{}
	for _, secret := range secrets {
		for line := range strings.Lines(secret) {
			found[strings.TrimSpace(line)] = true
		}
	}
	delete(found, "")
	for range encodingDepth {
		for _, text := range slices.Collect(maps.Keys(found)) {
			for _, encode := range encodings {
				found[encode(text)] = true
			}
		}
	}
	return slices.Collect(maps.Keys(found))
}

func unquoted(quoted string) string { return quoted[1 : len(quoted)-1] }

func jsonEscaped(text string, escapeHTML bool) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(escapeHTML)
	// A string always encodes.
	_ = encoder.Encode(text)
	return unquoted(strings.TrimSuffix(encoded.String(), "\n"))
}

func asciiEscaped(text string) string {
	var escaped strings.Builder
	for _, character := range text {
		if character <= unicode.MaxASCII {
			escaped.WriteRune(character)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, character) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
