package pods

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	// accountVolumePrefix starts the name of the volume that admission adds for a pod's service account.
	accountVolumePrefix = "kube-api-access-"
	// tokenAge is when a token is replaced. None may be asked to last less than ten minutes.
	tokenAge = 8 * time.Minute
)

// A token is one that the pod has been given.
type token struct {
	text   string
	issued time.Time
}

func (p *pod) volumeDir(name string) string { return filepath.Join(p.dir, "volumes", name) }

// projectionOf returns a volume whose files come from the API server in the one form that covers them all, and else nil.
func projectionOf(volume corev1.Volume) *corev1.ProjectedVolumeSource {
	only := func(source corev1.VolumeProjection, mode *int32) *corev1.ProjectedVolumeSource {
		return &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{source}, DefaultMode: mode}
	}
	if v := volume.ConfigMap; v != nil {
		source := &corev1.ConfigMapProjection{LocalObjectReference: v.LocalObjectReference, Items: v.Items, Optional: v.Optional}
		return only(corev1.VolumeProjection{ConfigMap: source}, v.DefaultMode)
	}
	if v := volume.Secret; v != nil {
		source := &corev1.SecretProjection{Items: v.Items, Optional: v.Optional}
		source.Name = v.SecretName
		return only(corev1.VolumeProjection{Secret: source}, v.DefaultMode)
	}
	if v := volume.DownwardAPI; v != nil {
		return only(corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: v.Items}}, v.DefaultMode)
	}
	return volume.Projected
}

// writeVolumes brings every volume up to date. One that fails does not hold up the others.
func (p *pod) writeVolumes() error {
	var first error
	for _, volume := range p.Spec.Volumes {
		err := p.writeVolume(volume)
		if err != nil && first == nil {
			first = fmt.Errorf("MountVolume.SetUp failed for volume %q: %w", volume.Name, err)
		}
	}
	return first
}

// writeVolume leaves a volume of any other kind empty. In particular, a host path shows nothing of this machine.
func (p *pod) writeVolume(volume corev1.Volume) error {
	dir := p.volumeDir(volume.Name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	projection := projectionOf(volume)
	if projection == nil {
		if volume.EmptyDir == nil {
			p.runtime.host.StandIns.Note("volume " + volume.Name + ", as an empty folder")
		}
		return nil
	}
	mode := ptr.Deref(projection.DefaultMode, corev1.ProjectedVolumeSourceDefaultMode)
	content := volumeContent{}
	for _, source := range projection.Sources {
		part, err := p.project(source, mode)
		if err != nil {
			return err
		}
		maps.Copy(content, part)
	}
	if strings.HasPrefix(volume.Name, accountVolumePrefix) {
		// OpenShift adds this one.
		content.add("service-ca.crt", string(p.runtime.host.Plane.Network.Authority.Bundle), mode)
	}
	if maps.Equal(content, p.written[volume.Name]) {
		return nil
	}
	if err := content.replace(dir); err != nil {
		return err
	}
	p.written[volume.Name] = content
	return nil
}

func (p *pod) project(source corev1.VolumeProjection, mode int32) (volumeContent, error) {
	switch {
	case source.ConfigMap != nil:
		data, err := p.inputs.configMap(p.alive, source.ConfigMap.Name, source.ConfigMap.Optional)
		if err != nil {
			return nil, err
		}
		return projectKeys(data, "ConfigMap "+source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional, mode)
	case source.Secret != nil:
		data, err := p.inputs.secret(p.alive, source.Secret.Name, source.Secret.Optional)
		if err != nil {
			return nil, err
		}
		return projectKeys(data, "Secret "+source.Secret.Name, source.Secret.Items, source.Secret.Optional, mode)
	case source.DownwardAPI != nil:
		return p.projectFields(source.DownwardAPI.Items, mode)
	case source.ServiceAccountToken != nil:
		text, err := p.token(source.ServiceAccountToken)
		return volumeContent{source.ServiceAccountToken.Path: {text: text, mode: fs.FileMode(mode)}}, err
	}
	return nil, lasting{errors.New("odhsim projects only ConfigMaps, Secrets, the downward API and tokens")}
}

// projectKeys gives each key a file of its name, unless items say which keys go where.
func projectKeys(data files, holder string, items []corev1.KeyToPath, optional *bool, mode int32) (volumeContent, error) {
	content := volumeContent{}
	if len(items) == 0 {
		for key, value := range data {
			content.add(key, string(value), mode)
		}
	}
	for _, item := range items {
		text, found, err := data.pick(item.Key, holder, optional)
		if err != nil {
			return nil, err
		}
		if found {
			content.add(item.Path, text, ptr.Deref(item.Mode, mode))
		}
	}
	return content, nil
}

func (p *pod) projectFields(items []corev1.DownwardAPIVolumeFile, mode int32) (volumeContent, error) {
	content := volumeContent{}
	for _, item := range items {
		var text string
		var err error
		if item.FieldRef != nil {
			text, err = podField(p.withAddress(), item.FieldRef.FieldPath)
		} else {
			text, err = p.resourceField(item.ResourceFieldRef.ContainerName, item.ResourceFieldRef)
		}
		if err != nil {
			return nil, err
		}
		content.add(item.Path, text, ptr.Deref(item.Mode, mode))
	}
	return content, nil
}

// token returns one that the API server has issued for the pod's service account, and that ends with the pod.
func (p *pod) token(wanted *corev1.ServiceAccountTokenProjection) (string, error) {
	if held := p.tokens[wanted.Audience]; time.Since(held.issued) < tokenAge {
		return held.text, nil
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: wanted.ExpirationSeconds,
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: p.Name, UID: p.UID},
	}}
	if wanted.Audience != "" {
		request.Spec.Audiences = []string{wanted.Audience}
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Spec.ServiceAccountName}}
	if err := p.inputs.client.SubResource("token").Create(p.alive, account, request); err != nil {
		return "", fmt.Errorf("failed to fetch token: %w", err)
	}
	p.tokens[wanted.Audience] = token{text: request.Status.Token, issued: time.Now()}
	p.inputs.noteSecret(request.Status.Token)
	return request.Status.Token, nil
}

// keepVolumesFresh follows the pod's inputs. A volume whose source has gone keeps its files, as under a kubelet.
func (p *pod) keepVolumesFresh() {
	for p.wanted.Err() == nil {
		changed := p.inputsChanged.next()
		_ = p.writeVolumes()
		select {
		case <-changed:
		case <-time.After(time.Minute):
		case <-p.wanted.Done():
		}
	}
}
