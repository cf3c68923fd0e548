package migration

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
)

const dashboardConfigName = "odh-dashboard-config"

// An amount is a request or a limit, as it is written. The operator reads only strings, so a bare number is empty here.
type amount struct{ cpu, memory string }

// A size is one of the dashboard's container sizes.
type size struct {
	name             string
	requests, limits amount
}

// A dashboardConfig is what the migration reads of the OdhDashboardConfig.
type dashboardConfig struct {
	notebookSizes, modelSizes []size
	// notebookTolerations go to every profile for notebooks.
	notebookTolerations []corev1.Toleration
}

// readDashboardConfig returns no sizes if the cluster has no such object, since the one that 3.x ships has none.
func readDashboardConfig(ctx context.Context, reader client.Reader, namespace string) (dashboardConfig, error) {
	obj, err := engine.Find(ctx, reader, dashboardConfigKind, namespace, dashboardConfigName)
	if obj == nil {
		return dashboardConfig{}, err
	}
	config := dashboardConfig{notebookSizes: sizesIn(obj, "notebookSizes"), modelSizes: sizesIn(obj, "modelServerSizes")}
	settings := []string{"spec", "notebookController", "notebookTolerationSettings"}
	controllerIsOn, _, _ := unstructured.NestedBool(obj.Object, "spec", "notebookController", "enabled")
	tolerationIsOn, _, _ := unstructured.NestedBool(obj.Object, append(settings, "enabled")...)
	key := api.Text(obj, append(settings, "key")...)
	if controllerIsOn && tolerationIsOn && key != "" {
		config.notebookTolerations = []corev1.Toleration{{Key: key}}
	}
	return config, nil
}

func sizesIn(config *unstructured.Unstructured, field string) []size {
	items, _, _ := unstructured.NestedSlice(config.Object, "spec", field)
	var sizes []size
	for _, item := range items {
		fields, isObject := item.(engine.Fields)
		if !isObject {
			continue
		}
		written := &unstructured.Unstructured{Object: fields}
		sizes = append(sizes, size{
			name:     api.Text(written, "name"),
			requests: amountAt(written, "resources", "requests"),
			limits:   amountAt(written, "resources", "limits"),
		})
	}
	return sizes
}

func amountAt(obj *unstructured.Unstructured, path ...string) amount {
	fields, _, _ := unstructured.NestedMap(obj.Object, path...)
	cpu, _ := fields["cpu"].(string)
	memory, _ := fields["memory"].(string)
	return amount{cpu: cpu, memory: memory}
}

// spanOf returns a size that goes from the least request of all the sizes to their greatest limit.
func spanOf(sizes []size) (size, error) {
	if len(sizes) == 0 {
		return size{requests: amount{cpu: "1", memory: "8Gi"}, limits: amount{cpu: "30", memory: "120Gi"}}, nil
	}
	var cpu, memory span
	for _, s := range sizes {
		err := cpu.widen(s.requests.cpu, s.limits.cpu)
		if err == nil {
			err = memory.widen(s.requests.memory, s.limits.memory)
		}
		if err != nil {
			return size{}, fmt.Errorf("failed to parse resource for containerSize %s: %w", s.name, err)
		}
	}
	return size{
		requests: amount{cpu: textOr(cpu.least, "1"), memory: textOr(memory.least, "1Mi")},
		limits:   amount{cpu: textOr(cpu.most, ""), memory: textOr(memory.most, "")},
	}, nil
}

type span struct{ least, most resource.Quantity }

func (s *span) widen(writtenRequest, writtenLimit string) error {
	request, err := resource.ParseQuantity(writtenRequest)
	if err != nil {
		return err
	}
	limit, err := resource.ParseQuantity(writtenLimit)
	if err != nil {
		return err
	}
	if s.least.IsZero() || request.Cmp(s.least) < 0 {
		s.least = request
	}
	if limit.Cmp(s.most) > 0 {
		s.most = limit
	}
	return nil
}

func textOr(quantity resource.Quantity, ifZero string) string {
	if quantity.IsZero() {
		return ifZero
	}
	return quantity.String()
}
