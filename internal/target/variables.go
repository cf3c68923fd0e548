package target

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var variable = regexp.MustCompile(`\$?\$\{(\w+)\}`)

// expand replaces ${NAME} from given, or else from odhsim's environment. $${NAME} stands for the text ${NAME}.
func expand(text string, given map[string]string) (string, error) {
	var unset error
	expanded := variable.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "$$") {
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
		expanded, err := expand(arg, given)
		if err != nil {
			return nil, nil, err
		}
		args = append(args, expanded)
	}
	for name, value := range p.Env {
		expanded, err := expand(value, given)
		if err != nil {
			return nil, nil, err
		}
		env = append(env, name+"="+expanded)
	}
	return args, env, nil
}

// UsesSharedFolder reports whether a program is told of a folder outside its private one. Two copies of it may then
// get in each other's way.
func (f *File) UsesSharedFolder() bool {
	private := map[string]string{kubeconfigVariable: "", certDirVariable: "private", workDirVariable: "private", registryVariable: ""}
	for _, program := range f.Programs {
		args, env, _ := program.expand(private)
		if program.Dir != "" || slices.ContainsFunc(slices.Concat(args, env), namesFolder) {
			return true
		}
	}
	return false
}

// namesFolder takes an argument, or a variable with its value. PATH lists several folders, and so names none.
func namesFolder(setting string) bool {
	value := setting[strings.Index(setting, "=")+1:]
	info, err := os.Stat(value)
	return filepath.IsAbs(value) && err == nil && info.IsDir()
}
