//go:build browser

package reports_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func TestInABrowserMarkupStaysTextAndTheFilterRuns(t *testing.T) {
	g := NewWithT(t)
	dir := t.TempDir()
	g.Expect(reports.Save(dir, sample().Files()...)).To(Succeed())
	browser := exec.CommandContext(t.Context(), "chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir="+t.TempDir(),
		"--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--dump-dom", "file://"+filepath.Join(dir, "report.html"))
	page, err := browser.Output()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(page)).To(ContainSubstring("<title>Failed: "), "a script has changed the title")
	g.Expect(string(page)).To(ContainSubstring("<pre>&lt;img src=x"))
	g.Expect(string(page)).To(ContainSubstring("4 of 5 shown"))
}
