package pods

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// shortestSecret keeps values such as "true" from being hidden all over a log.
const shortestSecret = 6

// files are contents by name: the data of a ConfigMap or a Secret.
type files map[string][]byte

func (f files) pick(key, holder string, optional *bool) (value string, found bool, err error) {
	content, found := f[key]
	if !found && !ptr.Deref(optional, false) {
		return "", false, lasting{fmt.Errorf("couldn't find key %s in %s", key, holder)}
	}
	return string(content), found, nil
}

// A lasting error stays until one of the pod's inputs changes.
type lasting struct{ error }

// pauseAfter returns when to try again by the clock. For a lasting error that is never.
func pauseAfter(err error) <-chan time.Time {
	if errors.As(err, new(lasting)) {
		return nil
	}
	return time.After(retryPause)
}

// inputs reads the ConfigMaps and Secrets of one pod, and remembers which.
type inputs struct {
	client    client.Client
	namespace string

	mu       sync.Mutex
	askedFor map[string]bool
	secrets  map[string]bool
}

func (in *inputs) wasAskedFor(name string) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.askedFor[name]
}

// get leaves an optional object empty if it is missing.
func (in *inputs) get(ctx context.Context, name string, optional *bool, obj client.Object) error {
	in.mu.Lock()
	if in.askedFor == nil {
		in.askedFor = map[string]bool{}
	}
	in.askedFor[name] = true
	in.mu.Unlock()
	err := in.client.Get(ctx, client.ObjectKey{Namespace: in.namespace, Name: name}, obj)
	switch {
	case !apierrors.IsNotFound(err):
		return err
	case ptr.Deref(optional, false):
		return nil
	}
	return lasting{err}
}

func (in *inputs) configMap(ctx context.Context, name string, optional *bool) (files, error) {
	var configMap corev1.ConfigMap
	if err := in.get(ctx, name, optional, &configMap); err != nil {
		return nil, err
	}
	data := files{}
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return data, nil
}

func (in *inputs) secret(ctx context.Context, name string, optional *bool) (files, error) {
	var secret corev1.Secret
	if err := in.get(ctx, name, optional, &secret); err != nil {
		return nil, err
	}
	for _, value := range secret.Data {
		in.noteSecret(string(value))
	}
	return secret.Data, nil
}

func (in *inputs) noteSecret(value string) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.secrets == nil {
		in.secrets = map[string]bool{}
	}
	if len(value) >= shortestSecret {
		in.secrets[value] = true
	}
}

// secretValues returns the tokens and the values of Secrets that the pod has been given so far.
func (in *inputs) secretValues() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Collect(maps.Keys(in.secrets))
}
