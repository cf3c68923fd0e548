package catalog

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/odhsim/odhsim/internal/api"
)

// A Record holds what the catalogue has installed since some moment, so that it can be taken back.
type Record struct {
	catalog *Catalog
	csvs    []*v1alpha1.ClusterServiceVersion
	// crdLabels holds the labels that each CRD had before an InstallPlan came to it.
	crdLabels map[string]map[string]string
}

// Record begins a record, which lasts until its Uninstall.
func (c *Catalog) Record() *Record {
	record := &Record{catalog: c, crdLabels: map[string]map[string]string{}}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.records == nil {
		c.records = map[*Record]bool{}
	}
	c.records[record] = true
	return record
}

func (c *Catalog) note(add func(*Record)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for record := range c.records {
		add(record)
	}
}

func (r *Record) rememberLabels(crd client.Object) {
	_, remembered := r.crdLabels[crd.GetName()]
	if !remembered {
		r.crdLabels[crd.GetName()] = maps.Clone(crd.GetLabels())
	}
}

// IsEmpty reports whether nothing was installed. Call it after Uninstall.
func (r *Record) IsEmpty() bool { return len(r.csvs) == 0 }

// Uninstall removes the recorded operators, whose Subscriptions must have gone. As with OLM their CRDs stay, but without
// OLM's labels, which would keep their Operator objects alive. remove deletes an object and waits for it to go.
func (r *Record) Uninstall(ctx context.Context, remove func(context.Context, *unstructured.Unstructured) error) error {
	c := r.catalog
	c.passes.Lock()
	defer c.passes.Unlock()
	c.mu.Lock()
	delete(c.records, r)
	c.mu.Unlock()
	for _, csv := range r.csvs {
		for _, part := range partsOf(csv) {
			if err := remove(ctx, part); err != nil {
				return fmt.Errorf("uninstalling %s: %w", csv.Name, err)
			}
		}
	}
	for name, original := range r.crdLabels {
		err := c.removeOLMLabels(ctx, name, original)
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("taking OLM's labels off the CRD %s: %w", name, err)
		}
	}
	return nil
}

// partsOf names a ClusterServiceVersion and what it owns. The garbage collector would take those too, but at its own pace.
func partsOf(csv *v1alpha1.ClusterServiceVersion) []*unstructured.Unstructured {
	parts := []*unstructured.Unstructured{
		api.Object(api.ClusterServiceVersion, csv.Namespace, csv.Name),
		api.Object(api.OperatorCondition, csv.Namespace, csv.Name),
	}
	for _, described := range csv.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
		parts = append(parts, api.Object(api.Deployment, csv.Namespace, described.Name))
	}
	return parts
}

func (c *Catalog) removeOLMLabels(ctx context.Context, name string, original map[string]string) error {
	crd := crdMetadata(name)
	if err := c.client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
		return err
	}
	added := map[string]*string{}
	for key := range crd.Labels {
		_, wasThere := original[key]
		if !wasThere && (key == managedLabel || strings.HasPrefix(key, api.Operator.Group+"/")) {
			added[key] = nil
		}
	}
	if len(added) == 0 {
		return nil
	}
	return c.client.Patch(ctx, crd, labelPatch(added))
}
