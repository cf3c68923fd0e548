// Package standalone runs the reference as a process of its own, and writes the target file that does so.
package standalone

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/odhsim/odhsim/internal/release"

	"go.yaml.in/yaml/v3"
	"k8s.io/client-go/rest"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/controlplane"
	"github.com/odhsim/odhsim/internal/defects"
	"github.com/odhsim/odhsim/internal/reference"
	"github.com/odhsim/odhsim/internal/reference/preflight"
	"github.com/odhsim/odhsim/internal/registry"
	"github.com/odhsim/odhsim/internal/sandbox"
	"github.com/odhsim/odhsim/internal/target"
)

// FirstPort is where the first project serves its webhooks.
const FirstPort = 9443

// Options configure the process. Export reads only Release, KMM, Flavour and Defects.
type Options struct {
	Release, KMM, Flavour, Defects string
	Kubeconfig, CertDir, Registry  string
	Port                           int
}

// played is what the options choose.
type played struct {
	release  *release.Release
	flavour  api.Flavour
	switched []defects.ID
}

func (o Options) parse() (p played, err error) {
	p.release, err = release.Named(o.Release)
	if err != nil {
		return p, err
	}
	p.flavour, err = api.FlavourNamed(o.Flavour)
	if err != nil {
		return p, err
	}
	kmm, err := release.KMMNamed(o.KMM)
	if err != nil {
		return p, err
	}
	p.release = p.release.In(p.flavour.Name).WithKMM(kmm)
	p.switched, err = p.release.ChooseDefects(o.Defects)
	return p, err
}

// Serve runs one project until ctx ends.
func Serve(ctx context.Context, project api.Project, options Options, log io.Writer) error {
	p, err := options.parse()
	if err != nil {
		return err
	}
	cluster := target.Cluster{Kubeconfig: options.Kubeconfig, Context: controlplane.ContextName}
	config, err := cluster.Connect()
	if err != nil {
		return fmt.Errorf("connecting to the cluster: %w", err)
	}
	config = rest.CopyConfig(config)
	// A negative rate turns the client's throttling off.
	config.QPS = -1
	mgr, webhooks, err := reference.New(ctx, project, reference.Options{
		Config:   config,
		Release:  p.release,
		Flavour:  p.flavour,
		Defects:  p.release.NewSwitches(p.switched, log),
		Registry: &registry.Registry{Host: options.Registry},
		Requeue:  func() time.Duration { return preflight.DefaultRequeue },
		Log:      log,
	})
	if err != nil {
		return err
	}
	pair, err := tls.LoadX509KeyPair(filepath.Join(options.CertDir, "tls.crt"), filepath.Join(options.CertDir, "tls.key"))
	if err != nil {
		return fmt.Errorf("loading the webhooks' certificate: %w", err)
	}
	tlsConfig := &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	listener, err := tls.Listen("tcp", sandbox.Loopback(options.Port), tlsConfig)
	if err != nil {
		return fmt.Errorf("listening for webhook calls: %w", err)
	}
	controlplane.Serve(ctx, listener, webhooks)
	return mgr.Start(ctx)
}

// Export writes a target file that runs binary once per project into dir, and returns its path. It replaces no file.
func Export(dir, binary string, projects []api.Project, options Options) (string, error) {
	p, err := options.parse()
	if err != nil {
		return "", err
	}
	file := target.File{
		Version:    target.FormatVersion,
		Name:       "reference-process",
		Release:    p.release.Version.String(),
		Flavour:    p.flavour.Name,
		Implements: projects,
		Defects:    slices.Concat(p.switched, p.release.DefectsAmong(defects.OfKind(defects.Schema))),
		Timeout:    30 * time.Second,
		Settle:     200 * time.Millisecond,
	}
	if slices.Contains(projects, api.ProjectKMM) {
		file.KMMRelease = p.release.KMM().Version.String()
	}
	contents := map[string][]byte{}
	for i, project := range projects {
		if !slices.Contains(api.Projects, project) {
			return "", fmt.Errorf("unknown project %q: choose from %v", project, api.Projects)
		}
		port := FirstPort + i
		program, err := exportInstallation(contents, project, p)
		if err != nil {
			return "", err
		}
		program.Command = binary
		program.Webhooks.Port = port
		program.Args = []string{
			"reference", "serve", string(project),
			"--release=" + p.release.Name, "--flavour=" + p.flavour.Name, "--defects=" + options.Defects, "--port=" + strconv.Itoa(port),
			"--kmm=" + p.release.KMM().Name, "--kubeconfig=${KUBECONFIG}", "--cert-dir=${CERT_DIR}", "--registry=${REGISTRY}",
		}
		file.Programs = append(file.Programs, program)
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(file); err != nil {
		return "", fmt.Errorf("encoding target.yaml: %w", err)
	}
	contents["target.yaml"] = text.Bytes()
	return filepath.Join(dir, "target.yaml"), writeNew(dir, contents)
}

// exportInstallation adds the manifests of a project to contents, by file name, and returns a program that names them.
func exportInstallation(contents map[string][]byte, project api.Project, p played) (target.Program, error) {
	installation, err := reference.Installation(project, p.release, p.flavour)
	if err != nil {
		return target.Program{}, err
	}
	crdFile := string(project) + "-crds.yaml"
	rbacFile := string(project) + "-rbac.yaml"
	program := target.Program{
		Name:     installation.Name,
		CRDs:     []string{crdFile},
		RBAC:     []string{rbacFile},
		Webhooks: &target.Webhooks{Converts: installation.Converts},
	}
	lists := map[string]any{crdFile: installation.CRDs, rbacFile: installation.RBAC}
	if len(installation.Webhooks) > 0 {
		webhookFile := string(project) + "-webhooks.yaml"
		program.Webhooks.Configurations = []string{webhookFile}
		lists[webhookFile] = installation.Webhooks
	}
	for name, items := range lists {
		text, err := kubeyaml.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
		if err != nil {
			return target.Program{}, fmt.Errorf("encoding %s: %w", name, err)
		}
		contents[name] = text
	}
	return program, nil
}

func writeNew(dir string, contents map[string][]byte) error {
	for name := range contents {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s exists, so it stays: choose an empty folder", filepath.Join(dir, name))
		}
	}
	err := os.MkdirAll(dir, 0o755)
	for name, content := range contents {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}
	return err
}
