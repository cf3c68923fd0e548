package controlplane

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// ContextName names the cluster, user and context in odhsim's kubeconfigs.
const ContextName = "odhsim"

// ownerExtension marks a kubeconfig as ours, and survives kubectl's rewriting of the file.
const ownerExtension = "odhsim.io/generated"

// WriteKubeconfig writes config to path, whole or not at all, for its owner's eyes only.
func WriteKubeconfig(path string, config *rest.Config) error {
	if err := checkKubeconfigPath(path); err != nil {
		return err
	}
	file := clientcmdapi.NewConfig()
	file.Clusters[ContextName] = &clientcmdapi.Cluster{
		Server:                   strings.TrimSuffix(config.Host, "/"),
		CertificateAuthorityData: config.CAData,
	}
	file.AuthInfos[ContextName] = &clientcmdapi.AuthInfo{ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}
	file.Contexts[ContextName] = &clientcmdapi.Context{Cluster: ContextName, AuthInfo: ContextName}
	file.CurrentContext = ContextName
	data, err := clientcmd.Write(*file)
	if err != nil {
		return err
	}
	data = fmt.Appendf(data, "extensions:\n- name: %s\n  extension: {}\n", ownerExtension)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if _, err := pending.Write(data); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// checkKubeconfigPath refuses a path that holds anything but an empty file or a kubeconfig of odhsim's alone.
func checkKubeconfigPath(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	foreign := fmt.Errorf("%s holds something that odhsim did not write, so it stays: choose another path", path)
	if !info.Mode().IsRegular() {
		return foreign
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	file, err := clientcmd.Load(data)
	if err != nil || !onlyOurs(file) {
		return foreign
	}
	return nil
}

func onlyOurs(file *clientcmdapi.Config) bool {
	_, marked := file.Extensions[ownerExtension]
	return marked && len(file.Clusters) == 1 && len(file.AuthInfos) == 1 && file.Clusters[ContextName] != nil
}

func leadsOnlyTo(path string, config *rest.Config) bool {
	file, err := clientcmd.LoadFromFile(path)
	if err != nil || !onlyOurs(file) {
		return false
	}
	return bytes.Equal(file.Clusters[ContextName].CertificateAuthorityData, config.CAData)
}
