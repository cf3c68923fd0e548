package controlplane

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
)

func TestAPlaneIsHealthyOnlyOnceAServiceCanHaveAnAddress(t *testing.T) {
	g := NewWithT(t)
	const refusals = 3
	var dryRuns atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		isDryRun := request.URL.Query().Has("dryRun")
		if isDryRun && dryRuns.Add(1) <= refusals {
			http.Error(w, "allocator not ready", http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Service"}`)
	}))
	defer server.Close()
	plane := &Plane{Config: &rest.Config{Host: server.URL}, healthy: make(chan struct{})}
	close(plane.healthy)

	g.Expect(plane.AwaitHealth(t.Context())).To(Succeed())
	g.Expect(dryRuns.Load()).To(BeEquivalentTo(refusals + 1))
}
