package snapshot

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

const (
	crdKey  = "/registry/apiextensions.k8s.io/customresourcedefinitions/widgets.example.test"
	roleKey = "/registry/clusterroles/admin"
)

// A memory is a Store that holds values by their keys.
type memory map[string]string

func (m memory) List(_ context.Context, prefix string) ([]Entry, error) {
	var found []Entry
	for key, value := range m {
		if strings.HasPrefix(key, prefix) {
			found = append(found, Entry{Key: []byte(key), Value: []byte(value)})
		}
	}
	return found, nil
}

func (m memory) Put(_ context.Context, entries []Entry) error {
	for _, entry := range entries {
		m[string(entry.Key)] = string(entry.Value)
	}
	return nil
}

func crdTrusting(certificate string) string {
	return `{"caBundle":"` + base64.StdEncoding.EncodeToString([]byte(certificate)) + `"}`
}

// snapshotOf returns that of a cluster whose one CRD trusts the cluster's own certificate.
func snapshotOf(t *testing.T, folder, certificate, flag string) Snapshot {
	crd := map[string][]byte{"caBundle": []byte(certificate)}
	s, err := For(folder, []byte(certificate), crd, flag)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return s
}

func TestTheNextClusterGetsTheSameObjectsWithItsOwnCertificateAndNoSecret(t *testing.T) {
	g := NewWithT(t)
	folder := t.TempDir()
	first := memory{crdKey: crdTrusting("first"), roleKey: "role", "/registry/secrets/default/a": "key", "/registry/configmaps/a/b": "ca"}
	g.Expect(snapshotOf(t, folder, "first", "--flag").Save(t.Context(), first)).To(Succeed())

	second := memory{}
	g.Expect(snapshotOf(t, folder, "second", "--flag").Restore(t.Context(), second)).To(BeTrue())
	g.Expect(second).To(Equal(memory{crdKey: crdTrusting("second"), roleKey: "role"}))
	g.Expect(snapshotOf(t, folder, "second", "--another-flag").Restore(t.Context(), memory{})).To(BeFalse())
}

func TestADamagedSnapshotIsNotUsed(t *testing.T) {
	g := NewWithT(t)
	folder := t.TempDir()
	saved := func(s Snapshot) []byte {
		g.Expect(s.Save(t.Context(), memory{roleKey: "role"})).To(Succeed())
		file, err := os.ReadFile(s.path)
		g.Expect(err).NotTo(HaveOccurred())
		return file
	}
	s := snapshotOf(t, folder, "ours", "--flag")
	sound := saved(s)
	wrongSum := saved(s)
	// A gzip file ends with its checksum and its length, of four bytes each.
	wrongSum[len(wrongSum)-8]++
	for name, file := range map[string][]byte{
		"empty":            nil,
		"cut short":        sound[:len(sound)-1],
		"a wrong checksum": wrongSum,
		"another's":        saved(snapshotOf(t, folder, "ours", "--another-flag")),
	} {
		g.Expect(os.WriteFile(s.path, file, 0o600)).To(Succeed())
		store := memory{}
		g.Expect(s.Restore(t.Context(), store)).To(BeFalse(), name)
		g.Expect(store).To(BeEmpty(), name)
	}
}

func TestTheSnapshotThatWasUsedLongestAgoMakesRoom(t *testing.T) {
	g := NewWithT(t)
	folder := t.TempDir()
	numbered := func(i int) Snapshot { return snapshotOf(t, folder, "ours", fmt.Sprint(i)) }
	for i := range mostSnapshots {
		g.Expect(numbered(i).Save(t.Context(), memory{})).To(Succeed())
		longAgo := time.Unix(int64(i+1), 0)
		g.Expect(os.Chtimes(numbered(i).path, longAgo, longAgo)).To(Succeed())
	}
	g.Expect(numbered(0).Restore(t.Context(), memory{})).To(BeTrue())
	g.Expect(numbered(mostSnapshots).Save(t.Context(), memory{})).To(Succeed())
	g.Expect(os.ReadDir(folder)).To(HaveLen(mostSnapshots))
	g.Expect(numbered(0).path).To(BeAnExistingFile())
	g.Expect(numbered(1).path).NotTo(BeAnExistingFile())
}

func TestNoTransactionIsLargerThanEtcdTakes(t *testing.T) {
	g := NewWithT(t)
	g.Expect(inBatches(make([]Entry, mostEntriesAtOnce+1))).To(HaveExactElements(HaveLen(mostEntriesAtOnce), HaveLen(1)))
	half := Entry{Value: make([]byte, mostBytesAtOnce/2)}
	huge := Entry{Value: make([]byte, mostBytesAtOnce+1)}
	var lengths []int
	for _, batch := range inBatches([]Entry{half, half, half, huge, half}) {
		lengths = append(lengths, len(batch))
	}
	g.Expect(lengths).To(Equal([]int{2, 1, 1, 1}))
}
