package main

import (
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
	"k8s.io/client-go/tools/clientcmd"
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
	"github.com/odhsim/odhsim/internal/testbed"
	"github.com/odhsim/odhsim/internal/workspace"
)

const (
	nodes       = 1000
	pods        = 10_000
	gpusPerNode = pods / nodes
	gpu         = "nvidia.com/gpu"
)

// fleet times each side from the start of its control plane until every pod is ready.
func (s speedTest) fleet(ctx context.Context) ([]comparison, error) {
	today, nodeObjects, err := timeFleet(ctx, s.today)
	if err != nil {
		return nil, fmt.Errorf("with odhsim: %w", err)
	}
	stock, err := s.timeStockKwok(ctx, nodeObjects)
	if err != nil {
		return nil, fmt.Errorf("with stock kwok: %w", err)
	}
	released, _, err := timeFleet(ctx, s.released)
	if err != nil {
		return nil, fmt.Errorf("with the released odhsim: %w", err)
	}
	return []comparison{{
		measure:  fmt.Sprintf("%d GPU nodes and %d pods, beside stock kwok with the same node objects", nodes, pods),
		unit:     "%.0f s",
		stock:    stock.Seconds(),
		released: released.Seconds(),
		today:    today.Seconds(),
		atMost:   1,
	}}, nil
}

// timeFleet also returns the nodes that the program has made.
func timeFleet(ctx context.Context, p program) (elapsed time.Duration, made []corev1.Node, err error) {
	file := filepath.Join(p.out, "fleet.yaml")
	text := fmt.Appendf(nil, "version: 1\npools: [{name: gpu, count: %d, accelerators: {model: T4, count: %d}}]\n", nodes, gpusPerNode)
	err = os.WriteFile(file, text, 0o600)
	if err != nil {
		return 0, nil, fmt.Errorf("writing the fleet file: %w", err)
	}
	began := time.Now()
	err = p.whileUp(ctx, []string{"--fleet", file}, func(kubeconfig string) error {
		config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
		if err != nil {
			return err
		}
		err = fillWithPods(ctx, config)
		if err != nil {
			return err
		}
		elapsed = time.Since(began)
		list, err := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		made = list.Items
		return err
	})
	return elapsed, made, err
}

// timeStockKwok runs kwok's own controller on a bare control plane, with Kubernetes' programs as they come.
func (s speedTest) timeStockKwok(ctx context.Context, nodeObjects []corev1.Node) (_ time.Duration, err error) {
	began := time.Now()
	space, err := workspace.New()
	if err != nil {
		return 0, fmt.Errorf("making a workspace: %w", err)
	}
	defer func() { err = errors.Join(err, space.Close()) }()
	ctx = kwoklog.NewContext(ctx, kwoklog.NewLogger(io.Discard, kwoklog.LevelError))
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)

	plane, err := controlplane.StartEtcd(ctx, space, controlplane.Options{Assets: s.stockAssets}, end)
	if err == nil {
		err = plane.StartAPIServer(ctx)
	}
	if err != nil {
		return 0, fmt.Errorf("starting the control plane: %w", err)
	}
	err = plane.AwaitHealth(ctx)
	if err != nil {
		return 0, fmt.Errorf("waiting for the control plane: %w", err)
	}
	err = plane.StartControllers()
	if err != nil {
		return 0, fmt.Errorf("starting Kubernetes' controllers: %w", err)
	}
	config := rest.CopyConfig(plane.Config)
	config.ContentType = runtime.ContentTypeProtobuf
	clientset := kubernetes.NewForConfigOrDie(config)
	err = startKwok(ctx, clientset)
	if err != nil {
		return 0, fmt.Errorf("starting kwok: %w", err)
	}
	for _, node := range nodeObjects {
		_, err = clientset.CoreV1().Nodes().Create(ctx, asNew(node), metav1.CreateOptions{})
		if err != nil {
			return 0, fmt.Errorf("creating the nodes: %w", err)
		}
	}
	err = fillWithPods(ctx, plane.Config)
	return time.Since(began), err
}

// startKwok uses kwok's fast stages and its default parallelism.
func startKwok(ctx context.Context, clientset kubernetes.Interface) error {
	stages := map[stage.StageResourceRef][]*stage.Stage{}
	for _, text := range []string{nodefast.DefaultNodeInit, podfast.DefaultPodReady, podfast.DefaultPodComplete, podfast.DefaultPodDelete} {
		parsed, err := kwokconfig.UnmarshalWithType[*stage.Stage](text)
		if err != nil {
			return fmt.Errorf("reading a stage: %w", err)
		}
		kind := parsed.Spec.ResourceRef
		stages[kind] = append(stages[kind], parsed)
	}
	controller, err := kwok.NewController(kwok.Config{
		TypedClient:               clientset,
		ManageAllNodes:            true,
		CIDR:                      "10.128.0.0/14",
		NodeIP:                    "10.0.0.1",
		LocalStages:               stages,
		PodPlayStageParallelism:   4,
		NodePlayStageParallelism:  4,
		PodsOnNodeSyncParallelism: 1,
	})
	if err != nil {
		return err
	}
	return controller.Start(ctx)
}

// asNew takes from a node what its API server has given it.
func asNew(node corev1.Node) *corev1.Node {
	node.ObjectMeta = metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, Annotations: node.Annotations}
	return &node
}

// fillWithPods gives every GPU a pod, and waits until all are ready.
func fillWithPods(ctx context.Context, config *rest.Config) error {
	c, err := client.NewWithWatch(config, client.Options{})
	if err != nil {
		return fmt.Errorf("making a client: %w", err)
	}
	deployment := gpuDeployment()
	err = c.Create(ctx, deployment)
	if err != nil {
		return fmt.Errorf("creating the Deployment: %w", err)
	}
	query := await.Query{Kind: api.Deployment, Namespace: deployment.Namespace, Name: deployment.Name}
	return await.Until(ctx, c, query, func(found []unstructured.Unstructured) error {
		err := await.Exists(found)
		if err != nil {
			return err
		}
		return testbed.Available(found)
	})
}

func gpuDeployment() *appsv1.Deployment {
	labels := map[string]string{"app": "fill"}
	container := corev1.Container{
		Name:      "main",
		Image:     "example.test/fill",
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{gpu: resource.MustParse("1")}},
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "fill"},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(pods)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{container}},
			},
		},
	}
}
