package standin

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestALedgerNamesWhatHasAnsweredAndSinceWhen(t *testing.T) {
	g := NewWithT(t)
	var ledger Ledger
	ledger.Note("module b")
	ledger.Note("module a")
	answered := ledger.Follow()
	g.Expect(answered()).To(BeEmpty())

	ledger.Note("module b")
	review := httptest.NewRequest(http.MethodPost, "https://hooks.team.svc:443/admit?timeout=10s", strings.NewReader("{}"))
	discovery := httptest.NewRequest(http.MethodGet, "https://metrics.team.svc:443/apis/a/v1", nil)
	Services(&ledger).ServeHTTP(httptest.NewRecorder(), review)
	Services(&ledger).ServeHTTP(httptest.NewRecorder(), discovery)
	g.Expect(answered()).To(Equal([]string{"module b", "webhook hooks.team.svc/admit"}))
	g.Expect(ledger.Names()).To(Equal([]string{"module a", "module b", "webhook hooks.team.svc/admit"}))
}
