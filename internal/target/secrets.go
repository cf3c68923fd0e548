package target

import (
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Shorter values would be hidden all over a log. One that is named as a secret gets more of the benefit of the doubt.
const (
	shortestPassed = 6
	shortestNamed  = 4
)

var (
	secretName = regexp.MustCompile(`(?i)token|secret|passw|passphrase|credential|` +
		`(key|signature|authorization)$|(^|[-_.])(pass|pwd|auth|sig)$`)
	// locationName matches flags such as --token-file, which say where a secret is and not what it is.
	locationName = regexp.MustCompile(`(?i)[-_.](file|path|dir|name|namespace)$`)

	urlPassword = regexp.MustCompile(`://[^\s/:@]*:([^\s/]+)@`)
	bearerToken = regexp.MustCompile(`(?i)\bbearer\s+(\S+)`)
	// parameter matches the name=value of a URL's query, or of a connection string.
	parameter = regexp.MustCompile(`([\w.-]+)=([^\s&;?#]+)`)
)

// secrets returns what must not reach a log: any listing of the program's environment and, wherever they stand, the
// values in its arguments and environment that come from odhsim's own environment or look like secrets.
func (p Program) secrets(given map[string]string) []string {
	// The program does not start if this fails.
	args, env, _ := p.expand(given)
	hidden := slices.Clone(env)
	for _, text := range slices.Concat(p.Args, slices.Collect(maps.Values(p.Env))) {
		hidden = append(hidden, passedValues(text, given)...)
	}

	named := secretFlagValues(args)
	for _, arg := range args {
		named = append(named, embeddedSecrets(arg)...)
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if secretName.MatchString(name) {
			named = append(named, value)
		}
		named = append(named, embeddedSecrets(value)...)
	}
	for _, value := range named {
		if len(value) >= shortestNamed && value != "true" && value != "false" {
			hidden = append(hidden, value)
		}
	}
	return hidden
}

// passedValues returns what a text takes from odhsim's own environment.
func passedValues(text string, given map[string]string) []string {
	var values []string
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		name := match[1]
		_, isOurs := given[name]
		value := os.Getenv(name)
		if !isOurs && len(value) >= shortestPassed {
			values = append(values, value)
		}
	}
	return values
}

func namesSecret(name string) bool {
	return secretName.MatchString(name) && !locationName.MatchString(name)
}

// secretFlagValues returns the values of flags such as --token=value and --token value.
func secretFlagValues(args []string) []string {
	var values []string
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !strings.HasPrefix(name, "-") || !namesSecret(name) {
			continue
		}
		if joined {
			values = append(values, value)
		} else if i+1 < len(args) && !strings.HasPrefix(args[i+1], "--") {
			values = append(values, args[i+1])
		}
	}
	return values
}

// embeddedSecrets returns the passwords and tokens inside a text, both as they are written and as a program decodes them.
func embeddedSecrets(text string) []string {
	var written []string
	for _, pattern := range []*regexp.Regexp{urlPassword, bearerToken} {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			written = append(written, match[1])
		}
	}
	// A flag's own name and value would swallow the first parameter in that value.
	if strings.HasPrefix(text, "-") {
		_, text, _ = strings.Cut(text, "=")
	}
	for _, match := range parameter.FindAllStringSubmatch(text, -1) {
		if namesSecret(match[1]) {
			written = append(written, match[2])
		}
	}

	values := slices.Clone(written)
	for _, value := range written {
		for _, decode := range []func(string) (string, error){url.PathUnescape, url.QueryUnescape} {
			decoded, err := decode(value)
			if err == nil {
				values = append(values, decoded)
			}
		}
	}
	return values
}
