package addons

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controllers"
)

// A server is a kind whose operator runs pods for each object, and reports on them.
type server struct {
	kind string
	// workload runs the pods. name is the format of its name, which takes the object's.
	workload schema.GroupVersionKind
	name     string
	// replicas, port and storage are the paths of those settings, where the kind has them.
	replicas, port, storage []string
	// ready is the condition that holds once all pods are ready, if the kind has one.
	ready string
	// hasScale is set if the status counts the pods.
	hasScale bool
}

var statefulSet = api.Kind("apps/v1", "StatefulSet")

var (
	specReplicas = []string{"spec", "replicas"}

	monitoringStack = server{
		kind: "MonitoringStack", workload: statefulSet, name: "prometheus-%s", ready: "Available",
		replicas: []string{"spec", "prometheusConfig", "replicas"},
	}
	perses = server{
		kind: "Perses", workload: statefulSet, name: "%s", ready: "Available",
		replicas: specReplicas, port: []string{"spec", "containerPort"}, storage: []string{"spec", "storage", "size"},
	}
	thanosQuerier   = server{kind: "ThanosQuerier", workload: api.Deployment, name: "thanos-querier-%s"}
	tempoMonolithic = server{kind: "TempoMonolithic", workload: statefulSet, name: "tempo-%s", ready: "Ready"}
	tempoStack      = server{kind: "TempoStack", workload: api.Deployment, name: "tempo-%s-distributor", ready: "Ready"}
	collector       = server{
		kind: "OpenTelemetryCollector", workload: api.Deployment, name: "%s-collector", replicas: specReplicas, hasScale: true,
	}
)

func (s server) addTo(mgr manager.Manager) error {
	pass := func(ctx context.Context, key client.ObjectKey) error { return s.sync(ctx, mgr.GetClient(), key) }
	return builder.ControllerManagedBy(mgr).
		For(blank(s.kind)).
		Owns(api.Object(s.workload, "", "")).
		Complete(controllers.Reconciler(pass))
}

func (s server) sync(ctx context.Context, c client.Client, key client.ObjectKey) error {
	obj := blank(s.kind)
	if err := c.Get(ctx, key, obj); err != nil {
		return err
	}
	if obj.GetDeletionTimestamp() != nil {
		return nil
	}
	workload := s.workloadFor(obj)
	if err := apply(ctx, c, workload); err != nil {
		return err
	}
	status := s.statusOf(obj, readyReplicas(workload))
	if len(status) == 0 {
		return nil
	}
	return report(ctx, c, obj, status)
}

func (s server) wantedReplicas(obj *unstructured.Unstructured) int64 {
	replicas, isSet, _ := unstructured.NestedInt64(obj.Object, s.replicas...)
	if !isSet {
		return 1
	}
	return replicas
}

func (s server) workloadFor(obj *unstructured.Unstructured) *unstructured.Unstructured {
	workload := api.Object(s.workload, obj.GetNamespace(), fmt.Sprintf(s.name, obj.GetName()))
	workload.SetLabels(map[string]string{MadeForLabel: s.kind})
	workload.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(obj, obj.GroupVersionKind())})
	container := fields{"name": "server", "image": "odhsim.test/server"}
	port, hasPort, _ := unstructured.NestedInt64(obj.Object, s.port...)
	if hasPort {
		container["ports"] = []any{fields{"containerPort": port}}
	}
	podLabels := fields{MadeForLabel: s.kind, "app.kubernetes.io/instance": obj.GetName()}
	spec := fields{
		"replicas": s.wantedReplicas(obj),
		"selector": fields{"matchLabels": podLabels},
		"template": fields{"metadata": fields{"labels": podLabels}, "spec": fields{"containers": []any{container}}},
	}
	size := api.Text(obj, s.storage...)
	if size != "" {
		claim := fields{"accessModes": []any{"ReadWriteOnce"}, "resources": fields{"requests": fields{"storage": size}}}
		spec["volumeClaimTemplates"] = []any{fields{"metadata": fields{"name": "storage"}, "spec": claim}}
		spec["persistentVolumeClaimRetentionPolicy"] = fields{"whenDeleted": "Delete"}
	}
	workload.Object["spec"] = spec
	return workload
}

func (s server) statusOf(obj *unstructured.Unstructured, ready int64) fields {
	wanted := s.wantedReplicas(obj)
	status := fields{}
	if s.ready != "" {
		reason := s.ready
		if ready < wanted {
			reason = "PodsNotReady"
		}
		status["conditions"] = []any{condition(obj, s.ready, ready >= wanted, reason)}
	}
	if s.hasScale {
		status["scale"] = fields{"replicas": wanted, "statusReplicas": fmt.Sprintf("%d/%d", ready, wanted)}
	}
	return status
}
