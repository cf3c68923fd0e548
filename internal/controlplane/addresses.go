package controlplane

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

// awaitServiceAddresses returns once the API server can give a Service an address. It calls itself healthy without
// waiting for its allocator, which cannot be watched, so this polls with a dry run.
func awaitServiceAddresses(ctx context.Context, server coreclient.ServicesGetter) error {
	probe := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "odhsim-probe"},
		Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
	}
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	var refusal error
	err := wait.PollUntilContextTimeout(ctx, servingPoll, startTimeout, true, func(ctx context.Context) (bool, error) {
		_, refusal = server.Services(metav1.NamespaceSystem).Create(ctx, probe, dryRun)
		return refusal == nil, nil
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("no Service got an address within %v: %w", startTimeout, refusal)
	}
	return nil
}
