package steps

import (
	"fmt"
	"regexp"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/fleet"
)

// A Mistake is a fault in the scenario itself. It says nothing about the target, so the scenario has no verdict.
type Mistake string

func (m Mistake) Error() string { return string(m) }

func mistakef(format string, args ...any) error { return Mistake(fmt.Sprintf(format, args...)) }

var (
	// shellVariable matches $name and ${name}, which people write for $(name).
	shellVariable      = regexp.MustCompile(`\$\{?([\w-]+)\}?`)
	wholeShellVariable = regexp.MustCompile(`^ ?["']?\$\{([\w-]+)\}["']?$`)
)

// impossibleName describes a name that no object can have. Without this, a step that expects absence would pass on it.
func impossibleName(what, name string) error {
	message := fmt.Sprintf("no %s can be named %q", what, name)
	if match := shellVariable.FindStringSubmatch(name); match != nil {
		message += fmt.Sprintf(": a variable is written $(%s)", match[1])
	}
	return Mistake(message)
}

func checkPossibleNamespace(name string) error {
	if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
		return impossibleName("namespace", name)
	}
	return nil
}

func checkPossibleName(query await.Query) error {
	// Roles and OpenShift's groups may have almost any name.
	freeForm := query.Kind.Group == rbacv1.GroupName || query.Kind.Group == "user.openshift.io"
	invalid := !freeForm && len(validation.IsDNS1123Subdomain(query.Name)) > 0
	if query.Name != "" && (invalid || shellVariable.MatchString(query.Name)) {
		return impossibleName(query.Kind.Kind, query.Name)
	}
	return nil
}

// checkWrittenNames refuses an impossible namespace before a cluster starts, if it needs no variable to tell.
func (c Call) checkWrittenNames() error {
	for _, argument := range c.written {
		written, isObject := parseObject(argument)
		if !isObject || variable.MatchString(written.namespace) {
			continue
		}
		namespace := args{}.unquote(written.namespace)
		if namespace == "" {
			continue
		}
		if err := checkPossibleNamespace(namespace); err != nil {
			return err
		}
	}
	return nil
}

// checkFates refuses a write whose fate annotation, on a pod or in a pod template, has an unknown value.
func checkFates(written []defects.Fact) error {
	for _, fact := range written {
		if !strings.HasSuffix(fact.Field, "annotations["+fleet.FateAnnotation+"]") || fact.Value == "null" {
			continue
		}
		if err := fleet.Fate(fact.Value).Check(); err != nil {
			return Mistake(err.Error())
		}
	}
	return nil
}
