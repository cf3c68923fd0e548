package kernel

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/odhsim/odhsim/internal/api"
	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/driver"
	"github.com/odhsim/odhsim/internal/fieldpath"
	"github.com/odhsim/odhsim/internal/manifest"
	"github.com/odhsim/odhsim/internal/release"
	"github.com/odhsim/odhsim/internal/reports"
)

// A module is one of the input's Modules, and whether it has a driver for the kernel.
type module struct {
	verdict
	typed   kmm.Module
	outlook outlook
	// decisive is the field that the outlook follows from.
	decisive fieldpath.Path
	// mapping is the case about the kernel mapping that matches, or nil. Unlike the image, that can always be checked offline.
	mapping *verdict
}

var (
	specPath      = fieldpath.Path{"spec"}
	containerPath = fieldpath.Path{"spec", "moduleLoader", "container"}
	mappingsPath  = containerPath.Child("kernelMappings")
)

func mappingPath(index int) fieldpath.Path { return mappingsPath.Child(strconv.Itoa(index)) }

func (m *module) cases() []reports.Case {
	if m.mapping == nil {
		return []reports.Case{m.Case}
	}
	return []reports.Case{m.Case, m.mapping.Case}
}

func (m *module) container() kmm.LoaderContainer { return m.typed.Spec.ModuleLoader.Container }

// lack records that there is no driver.
func (m *module) lack(topic string, path fieldpath.Path, format string, args ...any) *reports.Remark {
	m.outlook = noDriver
	m.decisive = path
	m.Verdict = "no driver"
	return m.add(reports.Error, topic, path, format, args...)
}

// have records that there is one.
func (m *module) have(path fieldpath.Path, format string, args ...any) {
	m.outlook = hasDriver
	m.decisive = path
	m.Verdict = "has a driver"
	m.add(reports.Note, topicDriver, path, format, args...)
}

// doubt records that it cannot be told offline.
func (m *module) doubt(path fieldpath.Path, format string, args ...any) {
	m.outlook = unknown
	m.decisive = path
	m.leaveUnknown(path, format, args...)
}

func (f *Forecast) judgeModule(source manifest.Object) *module {
	m := &module{verdict: newVerdict(&f.input, source, "Module "+qualifiedName(source), nil)}
	err := api.Reshape(source.Object["spec"], &m.typed.Spec)
	m.typed.Name = source.GetName()
	m.typed.Namespace = namespaceOf(source)
	switch {
	case source.GroupVersionKind() != api.Module:
		const text = "there is no %s in %s: did you mean Module in %s?"
		m.lack("unknown kind", fieldpath.Path{"kind"}, text, source.GetKind(), source.GetAPIVersion(), api.Module.GroupVersion())
	case err != nil:
		m.lack(topicDriver, specPath, "KMM cannot read its spec: %v", err)
	case specPath.Child("moduleLoader").In(source.Object) == nil:
		m.judgeWithoutLoader(f.kmm)
	case m.mappingsAreValid():
		f.followMapping(m)
	}
	return m
}

// specFields are those that any KMM has. Any other may be a misspelt moduleLoader.
var specFields = []string{
	"devicePlugin", "dra", "imageRebuildTriggerGeneration", "imageRepoSecret", "moduleLoader", "selector", "tolerations",
}

func (m *module) judgeWithoutLoader(played *release.KMM) {
	spec, _ := m.source.Object["spec"].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(spec)) {
		if !slices.Contains(specFields, key) {
			m.lack(topicDriver, specPath.Child(key), "it has no moduleLoader, and a Module has no field %q", key)
			return
		}
	}
	switch {
	case spec["selector"] == nil:
		m.lack(topicDriver, specPath, "it has neither a moduleLoader nor a selector, so KMM refuses it")
	case played.Capabilities[release.InTreeModules] == "":
		m.lack(topicDriver, specPath, "%s refuses a Module that has no moduleLoader", played)
	default:
		m.have(specPath, "it has no moduleLoader, so it uses the driver that comes with the kernel, and needs no image")
	}
}

// mappingsAreValid applies the rules of KMM's webhook to all the mappings, since one bad one has the whole Module refused.
func (m *module) mappingsAreValid() bool {
	container := m.container()
	if len(container.KernelMappings) == 0 {
		m.lack(topicMapping, containerPath, "it has no kernelMappings, so KMM refuses it")
		return false
	}
	for i, mapping := range container.KernelMappings {
		_, badExpression := regexp.Compile(mapping.Regexp)
		switch {
		case (mapping.Literal == "") == (mapping.Regexp == ""):
			m.lack(topicMapping, mappingPath(i), "a mapping needs either a literal or a regexp, so KMM refuses the Module")
		case badExpression != nil:
			m.lack(topicMapping, mappingPath(i).Child("regexp"), "KMM refuses the Module: %v", badExpression)
		case mapping.ContainerImage == "" && container.ContainerImage == "":
			m.lack(topicMapping, mappingPath(i), "neither the mapping nor the container has a containerImage, so KMM refuses the Module")
		}
	}
	return len(m.Remarks) == 0
}

func (f *Forecast) followMapping(m *module) {
	d, err := driver.Resolve(&m.typed, f.kernel)
	fault, isFault := errors.AsType[*driver.MappingError](err)
	if isFault {
		m.lack(topicMapping, mappingPath(fault.Index), "its variables cannot be filled in: %v", fault)
		return
	}
	if err != nil {
		f.explainNoMapping(m)
		return
	}
	imagePath, template := m.imageTemplate(d.Mapping)
	m.mapping = new(newVerdict(&f.input, m.source, "kernel mapping of "+qualifiedName(m.source), mappingPath(d.Mapping)))
	m.mapping.Verdict = "matches"
	given := f.findImage(d.ContainerImage)
	if given == nil || given.files == nil {
		m.warnOfFixedImage(d, imagePath)
	}
	unset := unsetVariables(template)
	if len(unset) > 0 {
		// The user's own pipeline may fill them in before KMM sees the Module.
		const text = "KMM has no variable %s, and puts nothing in its place"
		remark := m.mapping.add(reports.Warning, topicMapping, imagePath, text, strings.Join(unset, " or "))
		remark.Fix = "Use one of " + strings.Join(driver.Variables, ", ") + ", or render the file first."
	}
	switch {
	case given != nil:
		m.judgeGivenImage(d, given, imagePath)
	case isImageName(d.ContainerImage):
		f.judgeUnseenImage(m, d, imagePath)
	case len(unset) > 0:
		m.doubt(imagePath, "which image it means depends on %s", strings.Join(unset, " and "))
	default:
		m.lack(topicDriver, imagePath, "%q is not the name of an image with a tag or a digest", d.ContainerImage)
	}
}

func (f *Forecast) explainNoMapping(m *module) {
	remark := m.lack(topicMapping, mappingsPath, "none matches kernel %s, so KMM loads nothing", f.kernel)
	remark.Fix = "Add a mapping for this kernel, with an image that is built for it."
	replaced := containerPath.Child("inTreeModulesToRemove")
	if replaced.In(m.source.Object) != nil {
		m.add(reports.Note, topicDriver, replaced, "the kernel's own modules then stay loaded; odhsim cannot tell if they will do")
	}
}

// imageTemplate returns the field that gives a mapping's image, and its text.
func (m *module) imageTemplate(index int) (fieldpath.Path, string) {
	own := m.container().KernelMappings[index].ContainerImage
	if own != "" {
		return mappingPath(index).Child("containerImage"), own
	}
	return containerPath.Child("containerImage"), m.container().ContainerImage
}

// variableWithoutDefault matches $NAME and ${NAME}, and not ${NAME:-text}.
var variableWithoutDefault = regexp.MustCompile(`\$(\w+)|\$\{(\w+)\}`)

func unsetVariables(template string) []string {
	var unset []string
	for _, match := range variableWithoutDefault.FindAllStringSubmatch(template, -1) {
		if !slices.Contains(driver.Variables, match[1]+match[2]) {
			unset = append(unset, match[0])
		}
	}
	return unset
}

// buildNumber finds the 570 in 5.14.0-570.83.1, which changes with each minor release of the operating system.
var buildNumber = regexp.MustCompile(`^([^-]*-)\d+`)

// warnOfFixedImage finds an image that other kernels get too. Its being there then says little, and KMM does not build it again.
func (m *module) warnOfFixedImage(d *driver.Driver, imagePath fieldpath.Path) {
	another := buildNumber.ReplaceAllString(d.Kernel, "${1}99999")
	other, err := driver.Resolve(&m.typed, another)
	if err != nil || another == d.Kernel || other.ContainerImage != d.ContainerImage {
		return
	}
	const text = "other kernels get the same image, so it may hold a driver only for an earlier one"
	remark := m.mapping.add(reports.Warning, topicMapping, imagePath, text)
	remark.Fix = "Put ${KERNEL_FULL_VERSION} in its tag, or give its archive with --image to have it searched."
}

func (m *module) judgeGivenImage(d *driver.Driver, given *givenImage, imagePath fieldpath.Path) {
	if given.files == nil {
		m.have(imagePath, "--image lists %s as present; what it holds was not looked at", d.ContainerImage)
		return
	}
	folder := moduleFolder(m.container().Modprobe, d.Kernel)
	name := m.container().Modprobe.ModuleName
	file := given.files.findModule(folder, name)
	if file != "" {
		m.have(imagePath, "the archive of %s holds /%s", d.ContainerImage, file)
		return
	}
	remark := m.lack(topicDriver, imagePath, "the archive of %s has no %s.ko below /%s", d.ContainerImage, cmp.Or(name, "*"), folder)
	remark.Fix = "Build the image for this kernel. KMM does not build an image that exists."
}
