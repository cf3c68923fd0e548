package target

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
)

var variable = regexp.MustCompile(`\$?\$\{(\w+)\}`)

// expand replaces ${NAME} from given, or else from odhsim's environment. $${NAME} stands for the text ${NAME}.
func expand(text string, given map[string]string) (string, error) {
	var unset error
	expanded := variable.ReplaceAllStringFunc(text, func(match string) string {
		if match[1] == '$' {
			return match[1:]
		}
		name := match[2 : len(match)-1]
		value, found := given[name]
		// The ambient kubeconfig is never ours to use.
		if !found && name != kubeconfigVariable {
			value, found = os.LookupEnv(name)
		}
		if !found {
			unset = fmt.Errorf("the variable %s is not set", name)
		}
		return value
	})
	return expanded, unset
}

// expand returns the program's arguments and the environment that the file gives it.
func (p Program) expand(given map[string]string) (args, env []string, err error) {
	for _, arg := range p.Args {
		expanded, unset := expand(arg, given)
		args, err = append(args, expanded), cmp.Or(err, unset)
	}
	for name, value := range p.Env {
		expanded, unset := expand(value, given)
		env, err = append(env, name+"="+expanded), cmp.Or(err, unset)
	}
	return args, env, err
}

var secretName = regexp.MustCompile(`(?i)token|secret|passw|credential|key$`)

// shortestSecret keeps values such as "true" from being hidden all over a log.
const shortestSecret = 6

// secrets returns what must not reach a log: any listing of the program's environment, and wherever they stand, the
// values in it that come from odhsim's own or are named as secrets are.
func (p Program) secrets(given map[string]string) (hidden []string) {
	for name, text := range p.Env {
		value, _ := expand(text, given)
		hidden = append(hidden, name+"="+value)
		if secretName.MatchString(name) && len(value) >= shortestSecret {
			hidden = append(hidden, value)
		}
		for _, match := range variable.FindAllStringSubmatch(text, -1) {
			if ambient := os.Getenv(match[1]); given[match[1]] == "" && len(ambient) >= shortestSecret {
				hidden = append(hidden, ambient)
			}
		}
	}
	return hidden
}
