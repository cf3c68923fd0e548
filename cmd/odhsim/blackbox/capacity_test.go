package blackbox

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/capacity"
)

func TestCheckAndUpGiveTheAnswerThatTheManualShows(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	input := filepath.Join(root, "docs/examples/teams.yaml")
	fleet := filepath.Join(root, "docs/examples/teams-fleet.yaml")
	documented := u.manual("(?s)\n(WORKLOAD .*?)```", "docs/capacity.md")[0]
	u.Expect(u.run(0, "check", input, "--fleet", fleet)).To(ContainSubstring(documented))
	checked := u.result("odhsim-report").Inputs[0].Capacity

	cluster := u.up("--fleet", fleet, "--apply", input)
	defer func() { u.Eventually(cluster.Interrupt().Exited).Should(BeClosed()) }()
	config, err := clientcmd.BuildConfigFromFlags("", u.path("kubeconfig"))
	u.Expect(err).NotTo(HaveOccurred())
	config.QPS = -1
	watcher, err := client.NewWithWatch(config, client.Options{})
	u.Expect(err).NotTo(HaveOccurred())
	served, err := capacity.Follow(t.Context(), watcher, time.Minute).Settled(t.Context())
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(served.Workloads).To(ConsistOf(checked.Workloads))
	u.Expect(served.Queues).To(Equal(checked.Queues))

	saysWhy := await.One(func(model *unstructured.Unstructured) error {
		ready := api.StatusOf(model).Condition("Ready")
		if ready == nil || ready.Message != "4 of 5 pods are ready: no free nvidia.com/gpu in pool l40s" {
			return fmt.Errorf("its condition is %+v", ready)
		}
		return nil
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	u.Expect(await.Until(ctx, watcher, await.Query{Kind: api.InferenceService.Kind, Namespace: "search"}, saysWhy)).To(Succeed())
}

func TestANotebookThatMayMissItsProfilesQueueIsAWarning(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("it starts a cluster")
	}
	u := newUser(t)
	input := u.write("lab.yaml", `
apiVersion: infrastructure.opendatahub.io/v1
kind: HardwareProfile
metadata: {name: queued, namespace: team}
spec:
  identifiers: [{displayName: GPU, identifier: nvidia.com/gpu, minCount: 1, defaultCount: 1}]
  scheduling: {type: Queue, kueue: {localQueueName: gpus}}
---
apiVersion: kubeflow.org/v1
kind: Notebook
metadata: {name: lab, namespace: team, annotations: {opendatahub.io/hardware-profile-name: queued}}
spec: {template: {spec: {containers: [{name: lab, image: example.test/lab}]}}}
`)
	u.Expect(u.run(0, "check", input, "--release", "3.5", "--fleet", "nvidia")).To(And(
		ContainSubstring(`warning: profile: on release 3.5 it may not get its profile's queue "gpus"`),
		ContainSubstring("warning: placement: 0 of 1 pods run: it does not tolerate the taint")))
}
