package driver

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
)

func moduleWith(t *testing.T, container string) *kmm.Module {
	t.Helper()
	module := &kmm.Module{}
	module.Namespace = "ns"
	module.Name = "gpu"
	if err := yaml.UnmarshalStrict([]byte(container), &module.Spec.ModuleLoader.Container); err != nil {
		t.Fatal(err)
	}
	return module
}

func TestTheFirstMatchingMappingNamesTheImage(t *testing.T) {
	module := moduleWith(t, `
containerImage: default:${KERNEL_FULL_VERSION}
kernelMappings:
- {literal: 5.14.0-1, containerImage: literal}
- {regexp: '^5\.', containerImage: '${MOD_NAMESPACE}/${MOD_NAME}:${KERNEL_XYZ}-${KERNEL_Y}'}
- {regexp: '^6\.'}`)
	for _, row := range []struct{ kernel, image, failure string }{
		{kernel: "5.14.0-1", image: "literal"},
		{kernel: "5.14.0-2", image: "ns/gpu:5.14.0-14"},
		{kernel: "6.1.0+rt", image: "default:6.1.0_rt"},
		{kernel: "6.1", failure: "fewer than three fields"},
		{kernel: "4.18.0", failure: "no mapping matches"},
	} {
		d, err := Resolve(module, row.kernel)
		if row.failure != "" {
			if err == nil || !strings.Contains(err.Error(), row.failure) {
				t.Errorf("%s: got %v", row.kernel, err)
			}
		} else if err != nil || d.ContainerImage != row.image {
			t.Errorf("%s: got %+v, %v", row.kernel, d, err)
		}
	}
	_, err := Resolve(moduleWith(t, "kernelMappings: [{regexp: '('}, {literal: 5.14.0}]"), "5.14.0")
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("error parsing regexp")))
}

func TestAMappingIsLaidOverTheDefaults(t *testing.T) {
	g := NewWithT(t)
	module := moduleWith(t, `
build: {buildArgs: [{name: B, value: old}, {name: C, value: kept}]}
sign: {keySecret: {name: key}, certSecret: {name: old}, filesToSign: ['/${KERNEL_X}/a.ko']}
kernelMappings:
- regexp: .
  build: {dockerfileConfigMap: {name: file}, buildArgs: [{name: A, value: added}, {name: B, value: new}]}
  sign: {unsignedImage: 'unsigned:${KERNEL_Z}${MOD_NAME}', certSecret: {name: new}, filesToSign: [b.ko]}`)
	original := module.DeepCopy()
	d, err := Resolve(module, "5.14.3")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(d.Build.DockerfileConfigMap.Name).To(Equal("file"))
	args := []kmm.BuildArg{{Name: "B", Value: "new"}, {Name: "C", Value: "kept"}, {Name: "A", Value: "added"}}
	g.Expect(d.Build.BuildArgs).To(Equal(args))
	g.Expect(d.Sign.UnsignedImage).To(Equal("unsigned:3"))
	g.Expect(d.Sign.KeySecret.Name).To(Equal("key"))
	g.Expect(d.Sign.CertSecret.Name).To(Equal("new"))
	g.Expect(d.Sign.FilesToSign).To(Equal([]string{"/5/a.ko", "b.ko"}))
	g.Expect(module).To(Equal(original))
}
