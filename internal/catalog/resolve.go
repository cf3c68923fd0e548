package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/openshift"
)

// Offer returns the prerequisite that a package holds, in its usual version.
func Offer(packageName string) (openshift.Prerequisite, bool) {
	i := slices.IndexFunc(openshift.Prerequisites, func(p openshift.Prerequisite) bool { return p.Package == packageName })
	if i < 0 {
		return openshift.Prerequisite{}, false
	}
	return openshift.Prerequisites[i], true
}

// answersFor reports whether a Subscription is the catalogue's business. A known package may come from any source, since
// disconnected clusters have mirrors. An unknown one is refused only by OpenShift's own sources, as nothing is known of others.
func answersFor(spec *v1alpha1.SubscriptionSpec) bool {
	if spec == nil {
		return false
	}
	// The platform is installed when the cluster starts.
	if spec.Package == api.ODH.Package || spec.Package == api.RHOAI.Package {
		return false
	}
	_, known := Offer(spec.Package)
	return known || spec.CatalogSourceNamespace == marketplace
}

// channelVersion matches the end of a channel such as stable-v1.2.
var channelVersion = regexp.MustCompile(`-v?(\d+\.\d+)$`)

// InChannel returns the version that a channel leads to. Real catalogues gain channels all the time, so any name is accepted.
func InChannel(offer openshift.Prerequisite, channel string) openshift.Prerequisite {
	parts := channelVersion.FindStringSubmatch(channel)
	if parts == nil || strings.HasPrefix(offer.Version, parts[1]+".") {
		return offer
	}
	pinned, err := offer.AtVersion(parts[1])
	if err != nil {
		return offer
	}
	return pinned
}

// resolve returns what a Subscription asks for, or OLM's complaint.
func resolve(sub *v1alpha1.Subscription) (openshift.Prerequisite, error) {
	spec := sub.Spec
	offer, known := Offer(spec.Package)
	if !known {
		return offer, unsatisfiable(sub, "no operators found in package %s in the catalog referenced by subscription %s",
			spec.Package, sub.Name)
	}
	if spec.StartingCSV == "" {
		return InChannel(offer, spec.Channel), nil
	}
	starting, found := withCSV(offer, spec.StartingCSV)
	if !found {
		return offer, unsatisfiable(sub,
			"no operators found with name %s in channel %s of package %s in the catalog referenced by subscription %s",
			spec.StartingCSV, spec.Channel, spec.Package, sub.Name)
	}
	return starting, nil
}

// withCSV returns the version of an operator that has a ClusterServiceVersion of this name.
func withCSV(offer openshift.Prerequisite, name string) (openshift.Prerequisite, bool) {
	versioned, err := offer.AtVersion(strings.TrimPrefix(name, offer.Name+".v"))
	return versioned, err == nil && versioned.CSVName() == name
}

var errUnsatisfiable = errors.New("constraints not satisfiable")

func unsatisfiable(sub *v1alpha1.Subscription, format string, args ...any) error {
	return fmt.Errorf("%w: %s, subscription %s exists", errUnsatisfiable, fmt.Sprintf(format, args...), sub.Name)
}
