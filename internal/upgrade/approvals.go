package upgrade

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
)

// checkSubscriptions says what the input's Subscription to the operator needs before OLM begins at all.
func (r *rehearsal) checkSubscriptions(route []simulated.Platform) {
	flavour := r.Target.Flavour
	destination := route[len(route)-1]
	for _, obj := range r.input.Objects {
		if !isKind(obj, api.Subscription.GroupKind().String()) || api.Text(obj.Unstructured, "spec", "name") != flavour.Package {
			continue
		}
		if api.Text(obj.Unstructured, "spec", "installPlanApproval") == "Manual" {
			r.add(finding{
				Object: obj,
				Level:  reports.Warning,
				Topic:  topicAcknowledge,
				Path:   fieldpath.Path{"spec", "installPlanApproval"},
				Text:   "each step of the upgrade waits until its InstallPlan is approved",
				Fix:    "Approve each InstallPlan in " + flavour.OperatorNamespace + " when you are ready.",
			})
		}
		channel := api.Text(obj.Unstructured, "spec", "channel")
		head := release.ForChannel(flavour.Name, channel)
		if head != nil && head.Version.LT(destination.Release.Version) {
			const format = "the channel %q ends at %s, so the upgrade to %s begins when you change it"
			text := fmt.Sprintf(format, channel, head.Name, destination)
			r.add(finding{Object: obj, Level: reports.Note, Topic: topicChanged, Path: fieldpath.Path{"spec", "channel"}, Text: text})
		}
	}
}

const acknowledgements = "odh-upgrade-acks"

// passGates reports each upgrade gate that the operator has listed as closed, and acknowledges it.
func (r *rehearsal) passGates(ctx context.Context) error {
	list := api.Object(api.ConfigMap, r.Target.Flavour.OperatorNamespace, acknowledgements)
	response := r.Read(ctx, list)
	if response.Err != nil {
		return testbed.IgnoreAbsent(response.Err)
	}
	gates, _, _ := unstructured.NestedStringMap(response.Object.Object, "data")
	maps.DeleteFunc(gates, func(_, message string) bool { return message == "true" })
	if len(gates) == 0 || !r.Release.Has("upgrade-gates") {
		return nil
	}
	acknowledged := map[string]any{}
	for _, gate := range slices.Sorted(maps.Keys(gates)) {
		acknowledged[gate] = "true"
		r.addOnPlatform(finding{
			Level: reports.Error,
			Topic: topicAcknowledge,
			Text:  fmt.Sprintf("no component is set up until the gate %s is acknowledged: %s", gate, gates[gate]),
			Fix:   fmt.Sprintf(`Do as it says, and set that key to "true" in the ConfigMap %s/%s.`, list.GetNamespace(), acknowledgements),
		})
	}
	list.Object["data"] = acknowledged
	err := r.Do(ctx, testbed.Request{Verb: testbed.Patch, Object: list}).Err
	if err == nil {
		err = r.Await(ctx, await.Query{Kind: api.DataScienceCluster}, isPastGates)
	}
	if err != nil {
		return fmt.Errorf("acknowledging the upgrade gates: %w", err)
	}
	return r.WaitUntilSteady(ctx)
}

func isPastGates(clusters []unstructured.Unstructured) error {
	for _, dsc := range clusters {
		for _, condition := range api.StatusOf(&dsc).Conditions {
			if condition.Reason == "AdminAckRequired" {
				return fmt.Errorf("it still says: %s", condition.Message)
			}
		}
	}
	return nil
}
