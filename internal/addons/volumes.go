package addons

import (
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/odhsim/odhsim/internal/storage"
)

// volumes binds each claim, whatever its class.
type volumes struct{}

func (volumes) addTo(mgr manager.Manager) error {
	return storage.Binder{AnyClass: true, Labels: map[string]string{MadeForLabel: "PersistentVolumeClaim"}}.AddTo(mgr)
}
