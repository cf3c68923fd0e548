package webhook

import (
	"context"
	"fmt"
	"net/http"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/release"
)

const scrapeLabel release.Capability = "monitor-scrape-label"

// labelMonitor hands a namespace's monitoring label on to a PodMonitor or a ServiceMonitor, so that the platform scrapes it.
func (e *workloadEdit) labelMonitor(ctx context.Context) error {
	label := "opendatahub.io/monitoring"
	if e.Release.Has(scrapeLabel) {
		label = "monitoring.opendatahub.io/scrape"
	}
	namespace, err := engine.Find(ctx, e.Client, api.Namespace, "", e.request.Namespace)
	if err != nil {
		return fmt.Errorf("failed to get namespace '%s': %w", e.request.Namespace, err)
	}
	if namespace == nil {
		return reject(http.StatusBadRequest, "namespace '%s' not found", e.request.Namespace)
	}
	_, labelled := e.obj.GetLabels()[label]
	if labelled || namespace.GetLabels()[label] != "true" {
		return nil
	}
	monitoring, err := engine.Find(ctx, e.Client, api.Monitoring, "", "default-monitoring")
	if err != nil {
		return fmt.Errorf("failed to verify monitoring state: %w", err)
	}
	if monitoring != nil {
		e.set("true", "metadata", "labels", label)
	}
	return nil
}
