package certify

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/odhsim/odhsim/internal/reports"
)

func newKey(t *testing.T) string {
	t.Setenv(PasswordVariable, "")
	path := filepath.Join(t.TempDir(), "key")
	NewWithT(t).Expect(GenerateKeys(path)).To(Succeed())
	return path
}

// store issues a certificate, edits it, signs it if there is a key, and returns its path.
func store(t *testing.T, keyFile string, edit func(*reports.Certificate)) string {
	g := NewWithT(t)
	result := flawless(g)
	result.Claim.Implements = []string{"olm"}
	certificate, err := Issue(result)
	g.Expect(err).NotTo(HaveOccurred())
	if edit != nil {
		edit(certificate)
	}
	signer := Signer{KeyFile: keyFile}
	g.Expect(signer.Load()).To(Succeed())
	signature, err := signer.Sign(certificate)
	g.Expect(err).NotTo(HaveOccurred())
	dir := t.TempDir()
	g.Expect(reports.Folder(dir).Store(&reports.Result{Certificate: certificate}, signature)).To(Succeed())
	return filepath.Join(dir, reports.CertificateFile)
}

func TestVerifyFileTellsARejectionFromBeingUnableToCheck(t *testing.T) {
	g := NewWithT(t)
	key := newKey(t)
	public := key + ".pub"
	signed := store(t, key, nil)
	unsigned := store(t, "", nil)
	changed := store(t, key, nil)
	text, err := os.ReadFile(changed)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.WriteFile(changed, append(text, '\n'), 0o600)).To(Succeed())

	for _, test := range []struct{ path, key, origin string }{
		{signed, public, "It is signed by key"},
		{filepath.Dir(signed), public, "It is signed by key"},
		{unsigned, "", "It is unsigned"},
	} {
		certificate, origin, err := VerifyFile(test.path, test.key)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(certificate.Result).To(Equal(reports.Success))
		g.Expect(origin).To(HavePrefix(test.origin))
	}

	for _, test := range []struct {
		path, key, says string
		rejected        bool
	}{
		{changed, public, "the signature does not match", true},
		{signed, newKey(t) + ".pub", "the signature does not match", true},
		{unsigned, public, "it has no signature", true},
		{store(t, key, func(c *reports.Certificate) { c.Result = reports.Partial }), public, "the evidence gives success", true},
		{signed, "", "give the issuer's public key", false},
		{signed, signed, signed, false},
		{store(t, "", func(c *reports.Certificate) { c.Claim.Setting.Suite = "later" }), "", "cannot be checked here", false},
		{store(t, "", func(c *reports.Certificate) { c.Kind = "Pod" }), "", "is not an odhsim certificate", false},
		{store(t, "", func(c *reports.Certificate) { c.Version = 99 }), "", "format version 99", false},
	} {
		_, _, err := VerifyFile(test.path, test.key)
		g.Expect(err).To(MatchError(ContainSubstring(test.says)))
		g.Expect(errors.As(err, &Rejection{})).To(Equal(test.rejected), test.says)
	}
}

func TestKeysArePrivateAndNeverReplaced(t *testing.T) {
	g := NewWithT(t)
	key := newKey(t)
	g.Expect(os.Stat(key)).To(HaveField("Mode()", fs.FileMode(0o600)))
	g.Expect((&Signer{KeyFile: key + ".pub"}).Load()).To(MatchError(ContainSubstring("is no minisign secret key")))
	g.Expect(GenerateKeys(key)).To(MatchError(fs.ErrExist))
	g.Expect(os.Remove(key + ".pub")).To(Succeed())
	g.Expect(GenerateKeys(key)).To(MatchError(fs.ErrExist))
}

func TestTheSuitesRecordHasALineForEachCheck(t *testing.T) {
	g := NewWithT(t)
	record := SuiteRecord()
	var text bytes.Buffer
	g.Expect(record.Write(&text)).To(Succeed())
	checks, err := catalogue()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(bytes.Count(text.Bytes(), []byte("\n"))).To(Equal(len(checks)))
	g.Expect(record.Name).To(MatchRegexp(`^[0-9a-f]{16}\.jsonl$`))
}

func TestEveryRecordedSuiteIsFoundByItsDigest(t *testing.T) {
	g := NewWithT(t)
	files, err := suites.ReadDir("suites")
	g.Expect(err).NotTo(HaveOccurred())
	for _, file := range files {
		digest := "sha256:" + strings.TrimSuffix(file.Name(), ".jsonl") + "0000"
		g.Expect(suiteWithDigest(digest)).NotTo(BeEmpty(), file.Name())
	}
}

func TestOnlyACertificateOfAnEarlierSuiteHasACaveat(t *testing.T) {
	g := NewWithT(t)
	certificate := &reports.Certificate{Version: reports.CertificateVersion}
	certificate.Claim.Setting.Suite = suiteDigest()
	g.Expect(Caveat(certificate)).To(BeEmpty())
	certificate.Claim.Setting.Suite = "earlier"
	g.Expect(Caveat(certificate)).To(ContainSubstring("that suite's checks"))
	certificate.Version = 1
	g.Expect(Caveat(certificate)).To(ContainSubstring("certify again"))
}

func TestTheManualHasOneRowForEachRequirement(t *testing.T) {
	var page strings.Builder
	WriteCatalogue(&page)
	for _, r := range Requirements {
		level := "core"
		if slices.Contains(Features, r.Feature) {
			level = "extended: " + r.Feature
		}
		NewWithT(t).Expect(strings.Count(page.String(), "\n| "+r.ID+" | "+level+" |")).To(Equal(1), r.ID)
	}
}
