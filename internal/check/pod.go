package check

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/await"
	"github.com/odhsim/odhsim/internal/workloads"
)

var serviceAccount = api.Kind("v1", "ServiceAccount")

// A podTrial is what a dry run made of a workload's pod.
type podTrial struct {
	answer answer
	err    error
}

func (c *checker) tryPod(ctx context.Context, workload *unstructured.Unstructured) podTrial {
	workload = workload.DeepCopy()
	selectImage(workload)
	pod, err := workloads.Pod(workload)
	if err != nil {
		return podTrial{answer: refused, err: err}
	}
	account := cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount)
	problems := validation.IsDNS1123Subdomain(account)
	if account != "" && len(problems) > 0 {
		return podTrial{answer: refused, err: fmt.Errorf("spec.serviceAccountName: Invalid value: %q: %s", account, problems[0])}
	}
	// The account may come with the workload, or from elsewhere. Without it the pod would be forbidden before it is validated.
	if account != "" && c.Read(ctx, api.Object(serviceAccount, pod.Namespace, account)).Err != nil {
		pod.Spec.ServiceAccountName = ""
		pod.Spec.DeprecatedServiceAccount = ""
	}
	dropClasses(&pod.Spec)
	err = c.awaitDefaultAccount(ctx, pod.Namespace)
	if err != nil {
		return podTrial{answer: unanswered, err: err}
	}
	// A fixed name keeps the server's message the same from run to run.
	pod.Name = "pod"
	pod.GenerateName = ""
	pod.Labels = nil
	err = c.Client.Create(ctx, pod, client.DryRunAll)
	// The name is looked up last, when the pod has passed every other test.
	if apierrors.IsAlreadyExists(err) {
		err = nil
	}
	return podTrial{answer: classifyPod(err), err: err}
}

// dropClasses is needed since a class that this cluster lacks would be forbidden before the pod is validated.
func dropClasses(spec *corev1.PodSpec) {
	spec.RuntimeClassName = nil
	spec.Overhead = nil
	spec.PriorityClassName = ""
	spec.Priority = nil
	spec.PreemptionPolicy = nil
}

// awaitDefaultAccount waits until a namespace that may just have been made can have pods.
func (c *checker) awaitDefaultAccount(ctx context.Context, namespace string) error {
	if c.dryRunsOnly {
		return nil
	}
	return c.Await(ctx, await.Query{Kind: serviceAccount, Namespace: namespace, Name: "default"}, await.Exists)
}
