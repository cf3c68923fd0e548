package migration

import (
	"context"
	"errors"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/api/common"
	"github.com/odhsim/odhsim/internal/install"
	"github.com/odhsim/odhsim/internal/openshift"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

// The controllers of 2.x are not modelled. This one makes only those of their objects that a later release acts on.
type leaver struct {
	*engine.Env
	dsc, dsci, profile, dashboardProfile schema.GroupVersionKind
}

func addLeftovers(env *engine.Env) error {
	l := leaver{
		Env:              env,
		dsc:              env.Release.Stored(api.DataScienceCluster.GroupKind()),
		dsci:             env.Release.Stored(api.DSCInitialization.GroupKind()),
		profile:          env.Release.Stored(api.HardwareProfile.GroupKind()),
		dashboardProfile: openshift.MustAPI("HardwareProfile").GVK(),
	}
	watches := []engine.Watch{{Kind: l.dsc}, {Kind: l.dsci}, {Kind: l.dashboardProfile}}
	return env.AddSingleton("leftovers", watches, l.run)
}

func (l leaver) run(ctx context.Context) error {
	dsci, err := l.Singleton(ctx, l.dsci)
	if dsci == nil {
		return err
	}
	namespace := api.Text(dsci, "spec", "applicationsNamespace")
	generated := engine.AddLabels(api.Object(api.Namespace, "", namespace), map[string]string{api.GeneratedNamespaceLabel: "true"})
	err = l.createMissing(ctx, generated)
	if err != nil {
		return err
	}
	err = l.addMonitoringStanza(ctx, dsci)
	if err == nil {
		err = l.writeRelease(ctx, dsci)
	}
	if err != nil {
		return err
	}
	dsc, err := l.Singleton(ctx, l.dsc)
	if dsc == nil {
		return err
	}
	isManaged := func(component string) bool {
		return api.Text(dsc, "spec", "components", component, "managementState") == string(common.Managed)
	}
	err = l.keepCodeFlare(ctx, isManaged("codeflare"))
	if err == nil && isManaged("dashboard") {
		err = errors.Join(l.createDashboardConfig(ctx, namespace), l.copyDashboardProfiles(ctx))
	}
	if err != nil {
		return err
	}
	return l.writeRelease(ctx, dsc)
}

// addMonitoringStanza does what the real operator's first write does on the way.
func (l leaver) addMonitoringStanza(ctx context.Context, dsci *unstructured.Unstructured) error {
	_, hasStanza, _ := unstructured.NestedFieldNoCopy(dsci.Object, "spec", "monitoring")
	if hasStanza || isSeen(dsci) {
		return nil
	}
	_ = unstructured.SetNestedMap(dsci.Object, engine.Fields{}, "spec", "monitoring")
	return l.Client.Update(ctx, dsci)
}

func isSeen(obj *unstructured.Unstructured) bool {
	return api.Text(obj, "status", "release", "version") != ""
}

// writeRelease is how one operator of 3.x knows that it must migrate.
func (l leaver) writeRelease(ctx context.Context, obj *unstructured.Unstructured) error {
	if isSeen(obj) {
		return nil
	}
	return l.Client.Status().Patch(ctx, obj, install.MergePatch(engine.Fields{"status": engine.Fields{"release": l.Installed}}))
}

func (l leaver) createMissing(ctx context.Context, obj *unstructured.Unstructured) error {
	live, err := engine.Find(ctx, l.Client, obj.GroupVersionKind(), obj.GetNamespace(), obj.GetName())
	if live != nil || err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(l.Client.Create(ctx, obj))
}

func (l leaver) keepCodeFlare(ctx context.Context, wanted bool) error {
	codeFlare := api.Singleton(openshift.CodeFlare.GVK(), engine.Fields{})
	if wanted {
		return l.createMissing(ctx, codeFlare)
	}
	return client.IgnoreNotFound(l.Client.Delete(ctx, codeFlare))
}

// createDashboardConfig makes the one that the dashboard ships, and never changes it again.
func (l leaver) createDashboardConfig(ctx context.Context, namespace string) error {
	shipped, err := install.Fixtures("reference/dashboard-config.yaml", func(text string) string { return text })
	if err != nil {
		return err
	}
	shipped[0].SetNamespace(namespace)
	return l.createMissing(ctx, shipped[0])
}

// copyDashboardProfiles keeps a profile of the platform's own kind for each of the dashboard's.
func (l leaver) copyDashboardProfiles(ctx context.Context) error {
	originals := api.List(l.dashboardProfile)
	err := l.Cache.List(ctx, originals)
	failures := []error{err}
	for _, original := range originals.Items {
		spec, _ := original.Object["spec"].(engine.Fields)
		node := presentAmong(spec, "nodeSelector", "tolerations")
		copiedSpec := presentAmong(spec, "identifiers")
		copiedSpec["scheduling"] = engine.Fields{"type": "Node", "node": node}
		copied := engine.Object(l.profile, original.GetNamespace(), original.GetName(), engine.Fields{"spec": copiedSpec})
		copied.SetAnnotations(labels.Merge(original.GetAnnotations(), map[string]string{
			api.MigratedFromAnnotation: "hardwareprofiles.dashboard.opendatahub.io/" + original.GetName(),
			displayNameAnnotation:      api.Text(&original, "spec", "displayName"),
			descriptionAnnotation:      api.Text(&original, "spec", "description"),
			disabledAnnotation:         strconv.FormatBool(spec["enabled"] != true),
		}))
		failures = append(failures, l.ForceApply(ctx, copied, "dashboard"))
	}
	return errors.Join(failures...)
}

func presentAmong(fields engine.Fields, names ...string) engine.Fields {
	present := engine.Fields{}
	for _, name := range names {
		if fields[name] != nil {
			present[name] = fields[name]
		}
	}
	return present
}
