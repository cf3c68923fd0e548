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
	// A rule may put its complaint on a field below its own. Rules are listed parents first, so the deepest match wins.
	for _, candidate := range v.Rules {
		ownField := strings.Join(candidate.Node.Path, ".")
		if !strings.HasPrefix(field, ownField) {
			continue
		}
		sameText := strings.HasSuffix(detail, candidate.Text())
		// A computed message cannot be recognised, so such a rule is taken only when no other has matched.
		mayBeComputed := candidate.MessageExpression != "" && field == ownField
		if sameText || (mayBeComputed && rule == nil) {
			rule = candidate
		}
	}
	if rule == nil {
		return nil, false
	}
	broken = strings.Contains(detail, evaluationFailure) || strings.Contains(detail, "no such overload")
	return rule, broken
}
