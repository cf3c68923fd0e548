package kernel

import (
	"slices"

	"github.com/odhsim/odhsim/internal/driver"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/reports"
)

// judgeUnseenImage says what KMM does if an image turns out not to exist, and whether the input has what that takes.
func (f *Forecast) judgeUnseenImage(m *module, d *driver.Driver, imagePath fieldpath.Path) {
	otherwise := ""
	switch {
	case d.Build != nil && d.Sign != nil:
		otherwise = ". If it is missing KMM builds and signs it, which odhsim cannot try"
	case d.Build != nil:
		otherwise = ". If it is missing KMM builds it, which odhsim cannot try"
	case d.Sign != nil:
		otherwise = ". If it is missing KMM signs " + d.Sign.UnsignedImage + ", which odhsim cannot try"
	}
	m.doubt(imagePath, "%s cannot be seen offline: list it, or give its archive, with --image%s", d.ContainerImage, otherwise)
	if d.Build != nil {
		f.checkIngredient(m, m.stanza(d, "build").Child("dockerfileConfigMap"), "ConfigMap", d.Build.DockerfileConfigMap.Name, "dockerfile")
	}
	if d.Sign == nil {
		return
	}
	signPath := m.stanza(d, "sign")
	f.checkIngredient(m, signPath.Child("keySecret"), "Secret", d.Sign.KeySecret.Name, "key")
	f.checkIngredient(m, signPath.Child("certSecret"), "Secret", d.Sign.CertSecret.Name, "cert")
	if d.Build == nil && d.Sign.UnsignedImage == "" {
		remark := m.mapping.add(reports.Warning, topicBuild, signPath, "there is nothing to sign: it has no build, and no unsignedImage")
		remark.Fix = "Add one of the two."
	}
}

// stanza returns the path of the mapping's build or sign, or else of the container's.
func (m *module) stanza(d *driver.Driver, name string) fieldpath.Path {
	own := mappingPath(d.Mapping).Child(name)
	if own.In(m.source.Object) != nil {
		return own
	}
	return containerPath.Child(name)
}

// checkIngredient warns if a ConfigMap or a Secret that KMM will read is not in the tree, or lacks its key.
func (f *Forecast) checkIngredient(m *module, path fieldpath.Path, kind, name, key string) {
	for _, obj := range slices.Backward(slices.Concat(f.input.Elsewhere, f.input.Present())) {
		// A manifest that names no namespace may get the Module's when it is applied.
		isNear := obj.GetNamespace() == "" || m.source.GetNamespace() == "" || obj.GetNamespace() == m.typed.Namespace
		if obj.GetKind() != kind || obj.GetName() != name || !isNear {
			continue
		}
		hasKey := func(field string) bool { return fieldpath.Path{field, key}.In(obj.Object) != nil }
		if !hasKey("data") && !hasKey("stringData") {
			remark := m.mapping.add(reports.Warning, topicBuild, path, "%s %q has no key %q, so KMM cannot make the image", kind, name, key)
			remark.Fix = "Add that key."
		}
		return
	}
	remark := m.mapping.add(reports.Warning, topicBuild, path, "%s %q is not in the input, and KMM needs it to make the image", kind, name)
	remark.Fix = "Add it to the repository, or see that the cluster has it."
}
