package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	kmm "github.com/odhsim/odhsim/internal/api/kmm/v1beta1"
	"github.com/odhsim/odhsim/internal/driver"
)

const (
	builderImage = "images.odhsim.test/kaniko"
	dockerfile   = "dockerfile"
	unhashable   = "could not hash pod's definitions: "
)

// A draft is a pod with one container, under construction.
type draft struct{ *corev1.Pod }

func newDraft(d *driver.Driver, tag string, selector map[string]string, instructions corev1.VolumeSource) draft {
	pod := draft{&corev1.Pod{Spec: corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever,
		NodeSelector:  selector,
		Tolerations:   d.Module.Spec.Tolerations,
		Containers:    []corev1.Container{{Name: "kaniko", Image: builderImage + ":" + cmp.Or(tag, "latest")}},
	}}}
	pod.mount(dockerfile, "/workspace", instructions)
	if pull := d.Module.Spec.ImageRepoSecret; pull != nil {
		pod.mountSecret(pull.Name, "/kaniko/.docker", corev1.KeyToPath{Key: corev1.DockerConfigJsonKey, Path: "config.json"})
	}
	return pod
}

func (d draft) mount(name, path string, source corev1.VolumeSource) {
	d.Spec.Volumes = append(d.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	container := &d.Spec.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: true})
}

func (d draft) mountSecret(name, path string, items ...corev1.KeyToPath) {
	d.mount("secret-"+name, path, corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name, Items: items}})
}

func (d draft) args(args ...string) {
	d.Spec.Containers[0].Args = append(d.Spec.Containers[0].Args, args...)
}

func (d draft) tlsArgs(tls kmm.TLS, suffix string) {
	if tls.Insecure {
		d.args("--insecure" + suffix)
	}
	if tls.InsecureSkipTLSVerify {
		d.args("--skip-tls-verify" + suffix)
	}
}

// unsignedImage is where a build goes when it is signed afterwards.
func unsignedImage(d *driver.Driver) string {
	separator := ":"
	if strings.Contains(d.ContainerImage, ":") {
		separator = "_"
	}
	return d.ContainerImage + separator + d.Module.Namespace + "_" + d.Module.Name + "_kmm_unsigned"
}

func draftBuild(ctx context.Context, p *pass, d *driver.Driver) (*corev1.Pod, []string, error) {
	selector := d.Module.Spec.Selector
	if len(d.Build.Selector) > 0 {
		selector = d.Build.Selector
	}
	source := d.Build.DockerfileConfigMap
	pod := newDraft(d, d.Build.KanikoParams.Tag, selector, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: source,
		Items:                []corev1.KeyToPath{{Key: dockerfile, Path: "Dockerfile"}},
	}})
	for _, secret := range d.Build.Secrets {
		pod.mountSecret(secret.Name, "/run/secrets/"+secret.Name)
	}
	switch {
	case !p.validation.Spec.PushBuiltImage:
		pod.args("--no-push")
	case d.Sign != nil:
		pod.args("--destination", unsignedImage(d))
	default:
		pod.args("--destination", d.ContainerImage)
	}
	builtIn := map[string]string{
		"KERNEL_FULL_VERSION": d.Kernel,
		"KERNEL_VERSION":      d.Kernel,
		"MOD_NAME":            d.Module.Name,
		"MOD_NAMESPACE":       d.Module.Namespace,
	}
	for _, arg := range driver.OverrideArgs(d.Build.BuildArgs, builtIn) {
		pod.args("--build-arg", arg.Name+"="+arg.Value)
	}
	pod.tlsArgs(d.Build.BaseImageRegistryTLS, "-pull")
	if p.validation.Spec.PushBuiltImage {
		pod.tlsArgs(*d.RegistryTLS, "")
	}

	var configMap corev1.ConfigMap
	key := client.ObjectKey{Namespace: d.Module.Namespace, Name: source.Name}
	if err := p.read(ctx, "ConfigMap", key, &configMap); err != nil {
		return nil, nil, fmt.Errorf(unhashable+"failed to get dockerfile ConfigMap %s: %w", key, err)
	}
	instructions, found := configMap.Data[dockerfile]
	if !found {
		return nil, nil, fmt.Errorf(unhashable+"invalid Dockerfile ConfigMap %s format, dockerfile key is missing", key)
	}
	return pod.Pod, []string{instructions}, nil
}

func draftSign(ctx context.Context, p *pass, d *driver.Driver) (*corev1.Pod, []string, error) {
	source := d.Sign.UnsignedImage
	if d.Build != nil {
		source = unsignedImage(d)
	}
	if source == "" {
		return nil, nil, errors.New("no image to sign given")
	}
	fromAnnotation := corev1.DownwardAPIVolumeFile{
		Path:     "Dockerfile",
		FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + dockerfile + "']"},
	}
	instructions := &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{fromAnnotation}}
	pod := newDraft(d, "", d.Module.Spec.Selector, corev1.VolumeSource{DownwardAPI: instructions})
	pod.Annotations = map[string]string{dockerfile: "FROM " + source + "\n# To sign: " + strings.Join(d.Sign.FilesToSign, " ") + "\n"}
	switch {
	case p.validation.Spec.PushBuiltImage:
		pod.args("--destination", d.ContainerImage)
		pod.tlsArgs(*d.RegistryTLS, "")
	case p.pulls:
		pod.args("--no-push")
	default:
		pod.args("-no-push")
	}
	pod.tlsArgs(d.Sign.UnsignedImageRegistryTLS, "-pull")

	var inputs []string
	keyPair := []struct{ role, name, field string }{
		{role: "private", name: d.Sign.KeySecret.Name, field: "key"},
		{role: "public", name: d.Sign.CertSecret.Name, field: "cert"},
	}
	for _, half := range keyPair {
		var secret corev1.Secret
		key := client.ObjectKey{Namespace: d.Module.Namespace, Name: half.name}
		failure := fmt.Sprintf(unhashable+"failed to get %s secret %s for signing", half.role, half.name)
		if err := p.read(ctx, "Secret", key, &secret); err != nil {
			return nil, nil, fmt.Errorf("%s: failed to get Secret %s: %w", failure, key, err)
		}
		content, found := secret.Data[half.field]
		if !found {
			return nil, nil, fmt.Errorf("%s: invalid Secret %s format, %s key is missing", failure, key, half.field)
		}
		inputs = append(inputs, string(content))
		pod.mountSecret(half.name, "/run/secrets/"+half.field, corev1.KeyToPath{Key: half.field, Path: half.field + ".pem"})
	}
	return pod.Pod, inputs, nil
}

// read gets an object. If it is missing, the error is worded as that of KMM's cache.
func (p *pass) read(ctx context.Context, kind string, key client.ObjectKey, into client.Object) error {
	err := p.live.Get(ctx, key, into)
	if apierrors.IsNotFound(err) || key.Name == "" {
		return fmt.Errorf("%s %q not found", kind, key.Name)
	}
	return err
}
