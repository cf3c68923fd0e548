package pods

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const usualPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// reference matches $(NAME), and the $$ that stands for a dollar sign.
var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces references as Kubernetes does. One to an unknown variable stays as it is.
func expand(text string, variables map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		value, known := variables[match[2:len(match)-1]]
		if !known {
			return match
		}
		return value
	})
}

// environment puts a container's variables over those of its image, and those over the runtime's own.
func environment(hostname string, ofImage []string, variables map[string]string) []string {
	merged := map[string]string{"PATH": usualPath, "HOME": "/", "HOSTNAME": hostname}
	for _, entry := range ofImage {
		name, value, _ := strings.Cut(entry, "=")
		merged[name] = value
	}
	maps.Copy(merged, variables)
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(merged)) {
		entries = append(entries, name+"="+merged[name])
	}
	return entries
}

// variables returns what the pod's spec gives the container, and where to find the API server.
func (c *container) variables() (map[string]string, error) {
	server, err := url.Parse(c.pod.runtime.host.Plane.Config.Host)
	if err != nil {
		return nil, err
	}
	variables := map[string]string{"KUBERNETES_SERVICE_HOST": server.Hostname(), "KUBERNETES_SERVICE_PORT": server.Port()}
	return variables, c.addVariables(variables)
}

func (c *container) addVariables(variables map[string]string) error {
	for _, source := range c.EnvFrom {
		data, err := c.readWhole(source)
		if err != nil {
			return err
		}
		for key, value := range data {
			variables[source.Prefix+key] = string(value)
		}
	}
	for _, variable := range c.Env {
		if variable.ValueFrom == nil {
			variables[variable.Name] = expand(variable.Value, variables)
			continue
		}
		value, found, err := c.readOne(variable.ValueFrom)
		if err != nil {
			return fmt.Errorf("variable %s: %w", variable.Name, err)
		}
		if found {
			variables[variable.Name] = value
		}
	}
	return nil
}

func (c *container) readWhole(source corev1.EnvFromSource) (files, error) {
	if ref := source.ConfigMapRef; ref != nil {
		return c.pod.inputs.configMap(c.pod.alive, ref.Name, ref.Optional)
	}
	return c.pod.inputs.secret(c.pod.alive, source.SecretRef.Name, source.SecretRef.Optional)
}

// readOne finds nothing, and has no error, for an optional value that is missing.
func (c *container) readOne(source *corev1.EnvVarSource) (value string, found bool, err error) {
	p := c.pod
	switch {
	case source.FieldRef != nil:
		value, err = podField(p.withAddress(), source.FieldRef.FieldPath)
		return value, true, err
	case source.ResourceFieldRef != nil:
		value, err = p.resourceField(cmp.Or(source.ResourceFieldRef.ContainerName, c.Name), source.ResourceFieldRef)
		return value, true, err
	case source.ConfigMapKeyRef != nil:
		ref := source.ConfigMapKeyRef
		data, err := p.inputs.configMap(p.alive, ref.Name, ref.Optional)
		if err != nil {
			return "", false, err
		}
		return data.pick(ref.Key, "ConfigMap "+ref.Name, ref.Optional)
	case source.SecretKeyRef != nil:
		ref := source.SecretKeyRef
		data, err := p.inputs.secret(p.alive, ref.Name, ref.Optional)
		if err != nil {
			return "", false, err
		}
		return data.pick(ref.Key, "Secret "+ref.Name, ref.Optional)
	}
	return "", false, lasting{fmt.Errorf("odhsim cannot read a value from %s", source)}
}
