package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/testbed"
)

// A Choice is the release that an input is judged by.
type Choice struct {
	Release *release.Release
	// Flavour is the one that the manifests point to, or else the release's.
	Flavour string
	// reason completes the sentence "release 3.4, since ...".
	reason string
	// assumed is set if neither the user nor a Subscription points to any release.
	assumed bool
	// standsIn is set if the input's own release is not modelled, or not known.
	standsIn bool
	// own is the input's own version, if a release stands in for one that is known.
	own *semver.Version
	// followsEarlyAccess is set if a channel has led to a release that is not generally available.
	followsEarlyAccess bool
	// KMM is chosen apart from the platform's release.
	KMM KMMChoice
}

// String says which release it is, and why.
func (c Choice) String() string {
	text := fmt.Sprintf("release %s, since %s", c.Release.Name, c.reason)
	if c.standsIn {
		text += "; what may differ is only a warning"
	}
	if !c.Release.Has(release.Reconciliation) {
		text += "; odhsim makes no claim about readiness on this release"
	}
	if c.KMM.reason != "" {
		text += "; " + c.KMM.String()
	}
	return text
}

// Choose returns the release of an input. The flag is the value of --release, if it was given.
func Choose(input Input, flag string, options Options) (Choice, error) {
	subscriptions, choice := byManifests(input)
	choice = choice.forConversion(input, options.ToVersion)
	choice.assumed = len(subscriptions) == 0
	var err error
	switch {
	case flag != "":
		choice, err = byName(flag, "--release")
	case input.Release != "":
		choice, err = byName(input.Release, "the configuration")
	}
	if err != nil {
		return Choice{}, err
	}
	objects := slices.Concat(input.Old, input.Present())
	choice.Flavour = cmp.Or(flavourNamedBy(subscriptions, objects), choice.Release.Flavour, api.ODH.Name)
	return choice, nil
}

func byName(name, source string) (Choice, error) {
	version, err := release.Resolve(name)
	if err != nil {
		return Choice{}, err
	}
	if release.Nearest(version).Describes(version) {
		name = "it"
	}
	return byVersion(version, source+" names "+name), nil
}

// byManifests returns the release that the input's own Subscriptions lead to, or else those that the old manifests leave
// in place. Failing that, many repositories install the operator from an overlay of its own.
func byManifests(input Input) ([]subscription, Choice) {
	subscriptions := subscriptionsIn(input.Present(), "the Subscription")
	if len(subscriptions) == 0 {
		subscriptions = subscriptionsIn(input.Old, "the old Subscription")
	}
	var apart []subscription
	for _, installer := range input.Installers {
		apart = append(apart, subscriptionsIn([]manifest.Object{installer.Subscription}, "the Subscription in "+installer.Path)...)
	}
	if len(subscriptions) == 0 && !agree(apart) {
		likeliest := likeliestOf(apart, input)
		choice := likeliest.choice().orBestFit(input)
		choice.reason += ", and that is the likeliest of the tree's"
		choice.standsIn = true
		choice.own = nil
		return []subscription{likeliest}, choice
	}
	// With several platforms to choose from, the one that an overlay was put on says little about its release.
	onGuessedPlatform := input.Guessed && len(input.Given) > 0
	if len(subscriptions) == 0 {
		subscriptions = apart
	}
	choice := bySubscriptions(subscriptions)
	// Early access moves on with every build, so manifests that follow it may well be for another.
	if input.Searched && len(subscriptions) == 0 || onGuessedPlatform || choice.followsEarlyAccess {
		choice = choice.orBestFit(input)
	}
	return subscriptions, choice
}

// likeliestOf returns the Subscription whose release suits the manifests best. Of several it is the nearest, and then the newest.
func likeliestOf(subscriptions []subscription, input Input) subscription {
	needs := needsOf(input.Present())
	best := 0
	for i, candidate := range subscriptions {
		theirs := candidate.choice().Release
		ours := subscriptions[best].choice().Release
		better := cmp.Or(
			misfits(ours, needs)-misfits(theirs, needs),
			input.Installers[i].Closeness-input.Installers[best].Closeness,
			theirs.Version.Compare(ours.Version),
		)
		if better > 0 {
			best = i
		}
	}
	return subscriptions[best]
}

// orBestFit replaces a release that is only a guess, if the manifests are plainly written for another.
func (c Choice) orBestFit(input Input) Choice {
	needs := needsOf(input.Present())
	best := bestFit(needs)
	if misfits(best, needs) >= misfits(c.Release, needs) {
		return c
	}
	reason := fmt.Sprintf("the manifests fit it better than %s, which was taken since %s", c.Release.Name, c.reason)
	return Choice{Release: best, reason: reason, standsIn: true}
}

func byVersion(version semver.Version, reason string) Choice {
	nearest := cmp.Or(release.Nearest(version), release.Newest())
	if nearest.Describes(version) {
		return Choice{Release: nearest, reason: reason}
	}
	return Choice{Release: nearest, reason: reason + ", which is not modelled, and this is the nearest", standsIn: true, own: &version}
}

// A subscription is one to the platform's own operator.
type subscription struct {
	manifest.Object
	flavour api.Flavour
	// title is what a message calls it.
	title string
}

func subscriptionsIn(objects []manifest.Object, title string) []subscription {
	var found []subscription
	for _, obj := range objects {
		for _, flavour := range []api.Flavour{api.ODH, api.RHOAI} {
			if kindOf(obj) == api.Subscription.GroupKind() && api.Text(obj.Unstructured, "spec", "name") == flavour.Package {
				found = append(found, subscription{Object: obj, flavour: flavour, title: title})
			}
		}
	}
	return found
}

func agree(subscriptions []subscription) bool {
	return !slices.ContainsFunc(subscriptions, func(other subscription) bool {
		return other.choice().Release != subscriptions[0].choice().Release
	})
}

func bySubscriptions(subscriptions []subscription) Choice {
	if len(subscriptions) == 0 {
		return Choice{Release: release.Newest(), reason: "it is the newest, and the input has no Subscription to the operator"}
	}
	// The last one is what applying them all would leave.
	choice := subscriptions[len(subscriptions)-1].choice()
	if !agree(subscriptions) {
		return Choice{Release: choice.Release, reason: "the Subscriptions disagree, and the last leads to it", standsIn: true}
	}
	return choice
}

func (s subscription) choice() Choice {
	choice := s.follow()
	// Before 3.0 the two flavours gave the same numbers to different releases.
	if choice.Release.Flavour != "" && choice.Release.Flavour != s.flavour.Name {
		choice.reason += ", but it is modelled only as flavour " + choice.Release.Flavour
		choice.standsIn = true
		choice.own = nil
	}
	return choice
}

// follow finds what OLM would install. With automatic approval it upgrades past the startingCSV at once.
func (s subscription) follow() Choice {
	pinned := api.Text(s.Unstructured, "spec", "startingCSV")
	version, err := semver.ParseTolerant(strings.TrimPrefix(pinned, s.flavour.Package+"."))
	if err == nil && api.Text(s.Unstructured, "spec", "installPlanApproval") == "Manual" {
		return byVersion(version, s.title+" is held at "+pinned+" by manual approval")
	}
	channel := api.Text(s.Unstructured, "spec", "channel")
	if channel == "" {
		return Choice{Release: release.Newest(), reason: "it is the newest, and " + s.title + " names no channel"}
	}
	reason := fmt.Sprintf("%s follows channel %q", s.title, channel)
	head := release.OnChannel(s.flavour.Name, channel)
	if head != nil {
		return Choice{Release: head, reason: reason, followsEarlyAccess: !head.General()}
	}
	version, err = release.VersionInChannel(channel)
	if err == nil {
		return byVersion(version, reason)
	}
	return Choice{Release: release.Newest(), reason: "it is the newest, and " + reason + ", which odhsim does not know", standsIn: true}
}

// forConversion moves on to the first release that can convert the input, if this one has the version for none of it.
func (c Choice) forConversion(input Input, version string) Choice {
	if version == "" {
		return c
	}
	converts := func(r *release.Release) bool {
		hasVersion := func(obj manifest.Object) bool { return r.Schema(kindOf(obj).WithVersion(version)) != nil }
		return slices.ContainsFunc(input.Objects, hasVersion)
	}
	first := c.Release.Arrival(converts)
	if converts(c.Release) || first == nil {
		return c
	}
	reason := fmt.Sprintf("it is the first with %s, which the input's release %s lacks", version, c.Release.Name)
	return Choice{Release: first, reason: reason}
}

// OwnRelease returns the release of a target or an existing cluster. Its answers are its own, so nothing stands in.
func OwnRelease(ctx context.Context, cluster *testbed.Info, flag string) Choice {
	if cluster.Target.Kind == testbed.Existing {
		version, shown := shownVersion(ctx, cluster)
		if shown {
			nearest := cmp.Or(release.Nearest(version), release.Newest())
			return Choice{Release: nearest, reason: "the cluster's status shows " + version.String()}
		}
	}
	switch {
	case cluster.Target.Release != "":
		return Choice{Release: cluster.Release, reason: "the target file says " + cluster.Target.Release}
	case flag != "":
		return Choice{Release: cluster.Release, reason: "--release names it"}
	case cluster.Target.Kind == testbed.Existing:
		return Choice{Release: release.Newest(), reason: "it is the newest, and the cluster shows none; the answers are the cluster's own"}
	}
	return Choice{Release: cluster.Release, reason: "the target file names none; the answers are the target's own"}
}

// shownVersion finds none if there is no platform yet, or if the user may not read it.
func shownVersion(ctx context.Context, cluster *testbed.Info) (semver.Version, bool) {
	for _, kind := range []schema.GroupKind{api.DataScienceCluster.GroupKind(), api.DSCInitialization.GroupKind()} {
		mapping, err := api.Mapping(cluster.Client.RESTMapper(), kind)
		if err != nil {
			continue
		}
		found, err := await.Query{Kind: mapping.GroupVersionKind}.List(ctx, cluster.Client)
		if err != nil || len(found.Items) == 0 {
			continue
		}
		version, err := semver.Parse(api.Text(&found.Items[0], "status", "release", "version"))
		// An operator that does not know its version reports 0.0.0.
		if err == nil && version.Major > 0 {
			return version, true
		}
	}
	return semver.Version{}, false
}
