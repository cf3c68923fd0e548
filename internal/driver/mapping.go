// Package driver answers, as KMM does, which image holds a Module's driver for a kernel, and whether it really does.
package driver

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/a8m/envsubst/parse"

	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
)

// A Driver is a Module's settings for one kernel, with the mapping laid over the defaults and variables filled in.
type Driver struct {
	kmm.ImageSource
	ContainerImage string
	Module         *kmm.Module
	Kernel         string
	// Mapping is the index of the kernel mapping that matched.
	Mapping int
}

// ErrNoMapping says that a Module does not know a kernel at all.
var ErrNoMapping = errors.New("no mapping matches the kernel")

// A MappingError is a fault in one of a Module's kernel mappings, or in the defaults under it.
type MappingError struct {
	Index int
	Err   error
}

func (e *MappingError) Error() string { return e.Err.Error() }

// CheckKernel returns an error for a text that KMM cannot take apart as a kernel version.
func CheckKernel(kernel string) error {
	if len(fieldSeparator.Split(kernel, -1)) < 3 {
		return errors.New("the kernel version has fewer than three fields")
	}
	return nil
}

var (
	unsafeCharacter = regexp.MustCompile(`[^A-Za-z0-9._-]`)
	fieldSeparator  = regexp.MustCompile(`[.-]`)
)

// Variables are those that the name of a container image can use.
var Variables = []string{
	"KERNEL_FULL_VERSION", "KERNEL_VERSION", "KERNEL_XYZ", "KERNEL_X", "KERNEL_Y", "KERNEL_Z", "MOD_NAME", "MOD_NAMESPACE",
}

// Normalise makes a kernel version fit for tags and labels.
func Normalise(kernel string) string { return unsafeCharacter.ReplaceAllString(kernel, "_") }

// Resolve applies the first of a Module's mappings that matches the kernel.
func Resolve(module *kmm.Module, kernel string) (*Driver, error) {
	defaults := module.Spec.ModuleLoader.Container.DeepCopy()
	index, err := firstMatch(defaults.KernelMappings, kernel)
	if err != nil {
		return nil, err
	}
	mapping := defaults.KernelMappings[index]
	d := &Driver{
		Module:         module,
		Kernel:         kernel,
		Mapping:        index,
		ContainerImage: cmp.Or(mapping.ContainerImage, defaults.ContainerImage),
		ImageSource: kmm.ImageSource{
			RegistryTLS: cmp.Or(mapping.RegistryTLS, defaults.RegistryTLS, &kmm.TLS{}),
			Build:       mergeBuild(defaults.Build, mapping.Build),
			Sign:        mergeSign(defaults.Sign, mapping.Sign),
		},
	}
	err = d.expandVariables()
	if err != nil {
		return nil, &MappingError{Index: index, Err: err}
	}
	return d, nil
}

func firstMatch(mappings []kmm.KernelMapping, kernel string) (int, error) {
	for i, mapping := range mappings {
		if mapping.Literal != "" && mapping.Literal == kernel {
			return i, nil
		}
		if mapping.Regexp == "" {
			continue
		}
		matched, err := regexp.MatchString(mapping.Regexp, kernel)
		if err != nil {
			return 0, &MappingError{Index: i, Err: err}
		}
		if matched {
			return i, nil
		}
	}
	return 0, ErrNoMapping
}

func mergeBuild(base, over *kmm.Build) *kmm.Build {
	if base == nil || over == nil {
		return cmp.Or(base, over)
	}
	base.DockerfileConfigMap = over.DockerfileConfigMap
	base.Secrets = append(base.Secrets, over.Secrets...)
	overrides := map[string]string{}
	for _, arg := range over.BuildArgs {
		overrides[arg.Name] = arg.Value
	}
	base.BuildArgs = OverrideArgs(base.BuildArgs, overrides)
	return base
}

// OverrideArgs returns a copy of args with the given values. Names that are new come last, in alphabetical order.
func OverrideArgs(args []kmm.BuildArg, overrides map[string]string) []kmm.BuildArg {
	args = slices.Clone(args)
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		i := slices.IndexFunc(args, func(arg kmm.BuildArg) bool { return arg.Name == name })
		if i >= 0 {
			args[i].Value = overrides[name]
		} else {
			args = append(args, kmm.BuildArg{Name: name, Value: overrides[name]})
		}
	}
	return args
}

func mergeSign(base, over *kmm.Sign) *kmm.Sign {
	if base == nil || over == nil {
		return cmp.Or(base, over)
	}
	base.UnsignedImage = cmp.Or(over.UnsignedImage, base.UnsignedImage)
	base.KeySecret = cmp.Or(over.KeySecret, base.KeySecret)
	base.CertSecret = cmp.Or(over.CertSecret, base.CertSecret)
	base.FilesToSign = append(base.FilesToSign, over.FilesToSign...)
	return base
}

// expandVariables fills in the kernel's variables. Only the container image may also use the Module's name and namespace.
func (d *Driver) expandVariables() error {
	version := Normalise(d.Kernel)
	// KMM 2.1 panics on such a version (defect D1), so it has no answer to imitate.
	err := CheckKernel(version)
	if err != nil {
		return err
	}
	fields := fieldSeparator.Split(version, -1)
	kernelVariables := []string{
		"KERNEL_FULL_VERSION=" + version,
		"KERNEL_VERSION=" + version,
		"KERNEL_XYZ=" + strings.Join(fields[:3], "."),
		"KERNEL_X=" + fields[0],
		"KERNEL_Y=" + fields[1],
		"KERNEL_Z=" + fields[2],
	}
	moduleVariables := []string{"MOD_NAME=" + d.Module.Name, "MOD_NAMESPACE=" + d.Module.Namespace}

	var problems []error
	expand := func(text string, variables []string) string {
		expanded, err := parse.New("image", variables, &parse.Restrictions{}).Parse(text)
		problems = append(problems, err)
		return expanded
	}
	d.ContainerImage = expand(d.ContainerImage, slices.Concat(kernelVariables, moduleVariables))
	if d.Sign != nil {
		d.Sign.UnsignedImage = expand(d.Sign.UnsignedImage, kernelVariables)
		for i, file := range d.Sign.FilesToSign {
			d.Sign.FilesToSign[i] = expand(file, kernelVariables)
		}
	}
	return errors.Join(problems...)
}
