package schemas

import (
	"cmp"
	"regexp"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// A Rule is one CEL rule, and the node that it is on.
type Rule struct {
	apiextensionsv1.ValidationRule
	Node *Node
}

// Transition reports whether the rule compares an object with its former self.
func (r *Rule) Transition() bool { return strings.Contains(r.Rule, "oldSelf") }

// Text is how the API server refers to the rule.
func (r *Rule) Text() string { return strings.TrimSpace(cmp.Or(r.Message, r.Rule)) }

const evaluationFailure = " evaluating rule: "

var subscript = regexp.MustCompile(`\[[^\]]*\]`)

// RuleOf finds the rule behind one cause of a refusal, if there is one. broken means that it could not be evaluated.
func (v *Version) RuleOf(field, detail string) (rule *Rule, broken bool) {
	field = subscript.ReplaceAllString(field, "."+Any)
	for _, candidate := range v.Rules {
		// The rule may put its complaint on a field below its own, and the deepest such rule is meant.
		below := strings.HasPrefix(field, strings.Join(candidate.Node.Path, "."))
		if below && (strings.HasSuffix(detail, candidate.Text()) || candidate.MessageExpression != "" && rule == nil && field == strings.Join(candidate.Node.Path, ".")) {
			rule = candidate
		}
	}
	return rule, rule != nil && (strings.Contains(detail, evaluationFailure) || strings.Contains(detail, "no such overload"))
}
