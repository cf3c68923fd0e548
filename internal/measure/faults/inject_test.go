package faults

import (
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"github.com/odhsim/odhsim/internal/release"

	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/crdcheck"
)

// arrivals sends one request through a meddling with writes, and returns what reaches the server.
func arrivals(meddle meddling, method, path, body string) ([]string, error) {
	var arrived []string
	server := roundTripper(func(r *http.Request) (*http.Response, error) {
		sent, err := io.ReadAll(r.Body)
		arrived = append(arrived, r.URL.RequestURI()+" "+string(sent))
		return &http.Response{Body: http.NoBody}, err
	})
	transport := on(writes+"/pods", meddle).Intercept(server)
	response, err := transport.RoundTrip(httptest.NewRequest(method, path, strings.NewReader(body)))
	if err != nil {
		return arrived, err
	}
	return arrived, response.Body.Close()
}

func TestAMeddlingChangesOnlyTheRequestsThatMatch(t *testing.T) {
	for name, row := range map[string]struct {
		meddle meddling
		want   []string
	}{
		"swallow":     {swallow, []string{"/pods?force=true&dryRun=All one"}},
		"rewrite":     {rewrite("o(n)", "$1"), []string{"/pods?force=true ne"}},
		"twice":       {twice, []string{"/pods?force=true&dryRun=All one", "/pods?force=true one"}},
		"unforced":    {unforced, []string{"/pods?force=false one"}},
		"delay":       {delay(1), []string{"/pods?force=true one"}},
		"see nothing": {seeNothing, []string{"/pods?labelSelector=odhsim.io%2Fnothing&force=true one"}},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(arrivals(row.meddle, http.MethodPatch, "/pods?force=true", "one")).To(Equal(row.want))
			g.Expect(arrivals(row.meddle, http.MethodPatch, "/nodes?force=true", "one")).To(ConsistOf("/nodes?force=true one"))
			g.Expect(arrivals(row.meddle, http.MethodGet, "/pods", "")).To(ConsistOf("/pods "))
		})
	}
}

func TestAFailedRequestNeverArrives(t *testing.T) {
	arrived, err := arrivals(fail, http.MethodPost, "/pods", "")
	NewWithT(t).Expect(err).To(HaveOccurred())
	NewWithT(t).Expect(arrived).To(BeEmpty())
}

// A fault that names a field that has gone would change nothing, and count as missed.
func TestEachFaultInASchemaChangesExactlyOneCRD(t *testing.T) {
	g := NewWithT(t)
	published, err := crdcheck.Published(release.Baseline(), api.ODH)
	g.Expect(err).NotTo(HaveOccurred())
	for _, fault := range All {
		if fault.Faults.PatchCRD == nil {
			continue
		}
		var changed []*apiextensionsv1.CustomResourceDefinition
		for _, crd := range published {
			patched := crd.DeepCopy()
			fault.Faults.PatchCRD(patched)
			if !reflect.DeepEqual(patched, crd) {
				changed = append(changed, patched)
			}
		}
		g.Expect(len(changed)).To(Equal(1), fault.Name)
	}
}
