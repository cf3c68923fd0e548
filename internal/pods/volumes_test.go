package pods

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestVolumesFollowTheirSources(t *testing.T) {
	g := NewWithT(t)
	p := podWith(t, `
volumes:
- {name: whole, configMap: {name: settings}}
- {name: some, projected: {sources: [
    {configMap: {name: settings, items: [{key: a, path: deep/a, mode: 0o555}]}},
    {secret: {name: absent, optional: true}},
    {downwardAPI: {items: [{path: labels, fieldRef: {fieldPath: metadata.labels}}]}}]}}
- {name: host, hostPath: {path: /}}
`, settings(map[string]string{"a": "1", "b": "2"}))
	in := func(volume, name string) string { return filepath.Join(p.volumeDir(volume), name) }
	g.Expect(p.writeVolumes()).To(Succeed())
	g.Expect(os.ReadFile(in("whole", "b"))).To(BeEquivalentTo("2"))
	g.Expect(os.ReadFile(in("some", "labels"))).To(BeEquivalentTo("app=\"a\"\nb=\"c\""))
	g.Expect(os.Stat(in("some", "deep/a"))).To(HaveField("Mode()", BeEquivalentTo(0o555)))
	g.Expect(os.ReadDir(in("host", ""))).To(BeEmpty())
	g.Expect(p.runtime.host.StandIns.Names()).To(ConsistOf("volume host, as an empty folder"))

	g.Expect(p.inputs.client.Update(t.Context(), settings(map[string]string{"a": "3", "c": "4"}))).To(Succeed())
	g.Expect(p.writeVolumes()).To(Succeed())
	g.Expect(os.ReadFile(in("some", "deep/a"))).To(BeEquivalentTo("3"))
	// The folder of the current files, the link to it, and the two names.
	g.Expect(os.ReadDir(in("whole", ""))).To(HaveLen(4))
	g.Expect(in("whole", "c")).To(BeARegularFile())

	g.Expect(p.inputs.client.Delete(t.Context(), settings(nil))).To(Succeed())
	g.Expect(p.writeVolumes()).To(MatchError(ContainSubstring(`volume "whole": configmaps "settings" not found`)))
	g.Expect(os.ReadFile(in("whole", "a"))).To(BeEquivalentTo("3"))
}

func TestASubPathStaysInItsVolume(t *testing.T) {
	g := NewWithT(t)
	p := podWith(t, `
volumes: [{name: shared, emptyDir: {}}]
containers: [{name: a, volumeMounts: [{name: shared, mountPath: /in, subPathExpr: link/$(DIR)}]}]
`)
	g.Expect(p.writeVolumes()).To(Succeed())
	g.Expect(os.Symlink("/", filepath.Join(p.volumeDir("shared"), "link"))).To(Succeed())
	g.Expect(p.containers[0].mounts(map[string]string{"DIR": "etc"})).
		To(ConsistOf(HaveField("Source", filepath.Join(p.volumeDir("shared"), "etc"))))
}
