package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	nodefast "sigs.k8s.io/kwok/kustomize/stage/node/fast"
	podfast "sigs.k8s.io/kwok/kustomize/stage/pod/fast"
	stage "sigs.k8s.io/kwok/pkg/apis/internalversion"
	kwokconfig "sigs.k8s.io/kwok/pkg/config"
	kwok "sigs.k8s.io/kwok/pkg/kwok/controllers"
	kwoklog "sigs.k8s.io/kwok/pkg/log"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/launch"
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/testbed/simulated"
	"github.com/odhsim/odhsim/internal/workspace"
)

const (
	nodes = 1000
	pods  = 10_000
	gpu   = "nvidia.com/gpu"
)

// fleet times both sides from the start of the control plane until every pod is ready.
func (w workshop) fleet(ctx context.Context) (string, error) {
	file := filepath.Join(w.dir, "fleet.yaml")
	err := os.WriteFile(file, fmt.Appendf(nil, "version: 1\npools: [{name: gpu, count: %d, accelerators: {model: T4, count: %d}}]\n", nodes, pods/nodes), 0o600)
	var ours time.Duration
	began := time.Now()
	err = errors.Join(err, on(ctx, launch.Options{Binary: w.binary, Fleet: file}, func(cluster *simulated.Cluster) error {
		defer func() { ours = time.Since(began) }()
		return fill(ctx, cluster.Config)
	}))
	stock, failure := w.stockKwok(ctx)
	return fmt.Sprintf("%d nodes and %d pods Ready in %.0f s, stock kwok %.0f s: %.2fx (at most 1.1x)", nodes, pods, ours.Seconds(), stock.Seconds(), ours.Seconds()/stock.Seconds()), cmp.Or(err, failure)
}

func fill(ctx context.Context, config *rest.Config) error {
	c, err := client.NewWithWatch(config, client.Options{})
	if err != nil {
		return err
	}
	labels := map[string]string{"app": "fill"}
	container := corev1.Container{Name: "main", Image: "example.test/fill", Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{gpu: resource.MustParse("1")}}}
	err = c.Create(ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "fill"}, Spec: appsv1.DeploymentSpec{
		Replicas: new(int32(pods)), Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}}},
	}})
	if err != nil {
		return err
	}
	return await.Until(ctx, c, await.Query{Kind: api.Deployment, Namespace: "default", Name: "fill"}, func(found []unstructured.Unstructured) error {
		return cmp.Or(await.Exists(found), testbed.Available(found))
	})
}

// stockKwok runs kwok's own controller, with its fast stages and default parallelism, on a bare control plane of ours.
func (w workshop) stockKwok(ctx context.Context) (_ time.Duration, err error) {
	began := time.Now()
	space, err := workspace.New()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, space.Close()) }()
	ctx, end := context.WithCancelCause(kwoklog.NewContext(ctx, kwoklog.NewLogger(io.Discard, kwoklog.LevelError)))
	defer end(nil)
	plane, err := controlplane.Start(ctx, space, controlplane.Options{Assets: w.dir}, end)
	if err == nil {
		err = plane.AwaitHealth(ctx)
	}
	if err != nil {
		return 0, err
	}
	config := rest.CopyConfig(plane.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	clientset := kubernetes.NewForConfigOrDie(config)
	stages := map[stage.StageResourceRef][]*stage.Stage{}
	for _, text := range []string{nodefast.DefaultNodeInit, podfast.DefaultPodReady, podfast.DefaultPodComplete, podfast.DefaultPodDelete} {
		parsed, err := kwokconfig.UnmarshalWithType[*stage.Stage](text)
		if err != nil {
			return 0, err
		}
		stages[parsed.Spec.ResourceRef] = append(stages[parsed.Spec.ResourceRef], parsed)
	}
	controller, err := kwok.NewController(kwok.Config{
		TypedClient: clientset, ManageAllNodes: true, CIDR: "10.128.0.0/14", NodeIP: "10.0.0.1", LocalStages: stages,
		PodPlayStageParallelism: 4, NodePlayStageParallelism: 4, PodsOnNodeSyncParallelism: 1,
	})
	if err == nil {
		err = errors.Join(plane.StartControllers(), controller.Start(ctx))
	}
	capacity := corev1.ResourceList{"cpu": resource.MustParse("32"), "memory": resource.MustParse("128Gi"), "pods": resource.MustParse("250"), gpu: *resource.NewQuantity(pods/nodes, resource.DecimalSI)}
	for i := 0; i < nodes && err == nil; i++ {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("gpu-", i)}, Status: corev1.NodeStatus{Capacity: capacity, Allocatable: capacity}}
		_, err = clientset.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	}
	if err == nil {
		err = fill(ctx, plane.Config)
	}
	return time.Since(began), err
}
