package check

import (
	"errors"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// An answer is what the server's response to a write says about the manifest.
type answer int

const (
	admitted answer = iota
	refused
	// undecided is about our rights or the cluster's state. The manifest may be right or wrong.
	undecided
	// unanswered means that the check cannot go on.
	unanswered
)

var (
	// denial is how the server passes on the verdict of a webhook or a policy, with any status code.
	denial = regexp.MustCompile(`admission webhook "[^"]*" denied the request|ValidatingAdmissionPolicy .* denied request`)
	// noVerdict matches a webhook that could not be reached, and a namespace that a dry run cannot make.
	noVerdict = regexp.MustCompile(`failed calling webhook|^namespaces "[^"]*" not found|conversion webhook .* failed: Post `)
)

func classify(err error) answer {
	var status apierrors.APIStatus
	switch {
	case err == nil:
		return admitted
	case meta.IsNoMatchError(err):
		return refused
	case !errors.As(err, &status):
		return unanswered
	case denial.MatchString(err.Error()):
		return refused
	case apierrors.IsUnauthorized(err):
		return unanswered
	// A create meets an existing object only if we may not read it.
	case apierrors.IsForbidden(err), apierrors.IsAlreadyExists(err), noVerdict.MatchString(err.Error()):
		return undecided
	case apierrors.IsTimeout(err), apierrors.IsServerTimeout(err), apierrors.IsTooManyRequests(err), apierrors.IsServiceUnavailable(err):
		return undecided
	}
	return refused
}

// whitelistConflict is a Forbidden that does follow from the manifests: from a pod's tolerations and its namespace.
var whitelistConflict = regexp.MustCompile(`pod tolerations .*conflict with .*whitelist`)

// classifyPod is classify for a trial pod. A cluster's policies may treat the real one differently, since a controller
// makes that, so only a fault in the pod itself is a refusal.
func classifyPod(err error) answer {
	general := classify(err)
	if general == admitted || general == unanswered {
		return general
	}
	if whitelistConflict.MatchString(err.Error()) || apierrors.IsInvalid(err) && !denial.MatchString(err.Error()) {
		return refused
	}
	return undecided
}
