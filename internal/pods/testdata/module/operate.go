package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"reflect"
	"time"
)

const (
	olmCertificates = "/tmp/k8s-webhook-server/serving-certs/"
	// faultPath is the ConfigMap in which a scenario tells the operator how to break the platform's contract.
	faultPath = "/api/v1/namespaces/odhsim/configmaps/fault"
	crdPath   = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/gadgets.example.test"

	operandImage = "example.test/operand"
	deployment   = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "operand"}, "spec": {
		"selector": {"matchLabels": {"app": "operand"}},
		"template": {"metadata": {"labels": {"app": "operand"}},
		"spec": {"containers": [{"name": "main", "image": "` + operandImage + `"}]}}}}`
	settings = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "operand"}}`
	crd      = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "gadgets.example.test"},
		"spec": {"group": "example.test", "scope": "Cluster", "names": {"kind": "Gadget", "plural": "gadgets"},
		"versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`
)

type condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

type release struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type moduleStatus struct {
	ObservedGeneration int64       `json:"observedGeneration"`
	Conditions         []condition `json:"conditions"`
	Releases           []release   `json:"releases"`
}

// An object has the fields that the operator reads, of any kind. Its UID is empty if there is no such object.
type object struct {
	Metadata struct {
		UID, DeletionTimestamp string
		Generation             int64
		Finalizers             []string
	}
	Data map[string]string
	Spec struct {
		Template struct {
			Spec struct{ Containers []struct{ Image string } }
		}
	}
	Status struct {
		moduleStatus
		ReadyReplicas int
	}
}

func (o object) exists() bool { return o.Metadata.UID != "" }

// An operator keeps the platform's contract for one module, unless it is told not to.
type operator struct {
	modulePath, configPath, deploymentPath, settingsPath string

	// fault and err are those of the present pass.
	fault string
	err   error
	// provisioned is the UID of the last object that this process has made the operands for.
	provisioned string
	again       chan struct{}
}

// operate takes the module's plural and its name.
func operate(args []string) error {
	// The tests give this file as a folder of the image.
	if _, err := os.Stat("/opt/manifests/operand"); err != nil {
		return err
	}
	namespace := "/namespaces/" + os.Getenv("APPLICATIONS_NAMESPACE")
	modules := "/apis/components.platform.opendatahub.io/v1alpha1/" + args[0]
	o := &operator{
		modulePath:     modules + "/default-" + args[1],
		configPath:     "/api/v1" + namespace + "/configmaps/odh-" + args[1] + "-config",
		deploymentPath: "/apis/apps/v1" + namespace + "/deployments/operand",
		settingsPath:   "/api/v1" + namespace + "/configmaps/operand",
		again:          make(chan struct{}, 1),
	}
	for _, path := range []string{modules, "/apis/apps/v1" + namespace + "/deployments", "/api/v1" + namespace + "/configmaps"} {
		go o.watch(path)
	}
	go serveWebhookForOLM()
	for range o.again {
		o.err = nil
		o.pass()
		if o.err != nil {
			log.Print(o.err)
		}
		if o.err != nil || o.fault == "chatters" {
			time.AfterFunc(400*time.Millisecond, o.trigger)
		}
	}
	return nil
}

// serveWebhookForOLM gives up at once unless the operator was installed from a bundle.
func serveWebhookForOLM() {
	http.HandleFunc("/admit", admit)
	log.Print(http.ListenAndServeTLS(":9443", olmCertificates+"tls.crt", olmCertificates+"tls.key", nil))
}

func (o *operator) trigger() {
	select {
	case o.again <- struct{}{}:
	default:
	}
}

func (o *operator) watch(path string) {
	for {
		response, err := request(http.MethodGet, path+"?watch=true", "", "")
		if err == nil {
			events := bufio.NewReader(response.Body)
			for err == nil {
				_, err = events.ReadBytes('\n')
				o.trigger()
			}
			_ = response.Body.Close()
		}
		time.Sleep(time.Second)
	}
}

// send does nothing once a request of the pass has failed.
func (o *operator) send(method, path, contentType, body string) (answer object) {
	if o.err != nil {
		return answer
	}
	response, err := request(method, path, contentType, body)
	if err != nil {
		o.err = err
		return answer
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode >= http.StatusBadRequest && response.StatusCode != http.StatusNotFound:
		o.err = errors.New(method + " " + path + ": " + response.Status)
	case response.StatusCode != http.StatusNotFound && method != http.MethodDelete:
		o.err = json.NewDecoder(response.Body).Decode(&answer)
	}
	return answer
}

func (o *operator) get(path string) object { return o.send(http.MethodGet, path, "", "") }
func (o *operator) remove(path string)     { o.send(http.MethodDelete, path, "", "") }

func (o *operator) patch(path, body string) {
	o.send(http.MethodPatch, path, "application/merge-patch+json", body)
}

func (o *operator) apply(path, body string) {
	o.send(http.MethodPatch, path+"?fieldManager=module&force=true", "application/apply-patch+yaml", body)
}

func (o *operator) pass() {
	o.fault = ""
	module := o.get(o.modulePath)
	if !module.exists() {
		return
	}
	o.fault = o.get(faultPath).Data["fault"]
	if module.Metadata.DeletionTimestamp != "" {
		o.cleanUp()
		return
	}
	if len(module.Metadata.Finalizers) == 0 {
		o.patch(o.modulePath, `{"metadata": {"finalizers": ["example.test/clean-up"]}}`)
	}
	o.provision(module)
	status := o.statusFor(module)
	if o.fault == "chatters" || !reflect.DeepEqual(status, module.Status.moduleStatus) {
		text, _ := json.Marshal(status)
		o.patch(o.modulePath+"/status", fmt.Sprintf(`{"status": %s}`, text))
	}
}

func (o *operator) cleanUp() {
	o.remove(o.deploymentPath)
	if o.fault != "litters" {
		o.remove(o.settingsPath)
	}
	if o.fault == "drops-its-crd" {
		o.remove(crdPath)
	}
	if o.fault != "never-lets-go" {
		o.patch(o.modulePath, `{"metadata": {"finalizers": null}}`)
	}
}

func (o *operator) provision(module object) {
	isFirstPass := o.provisioned != module.Metadata.UID
	if o.fault == "repairs-nothing" && !isFirstPass {
		return
	}
	if o.fault == "starts-afresh" && isFirstPass {
		o.remove(o.settingsPath)
	}
	if o.fault == "drops-its-crd" && isFirstPass {
		o.apply(crdPath, crd)
	}
	live := o.get(o.deploymentPath)
	if !live.exists() || live.Spec.Template.Spec.Containers[0].Image != operandImage {
		o.apply(o.deploymentPath, deployment)
	}
	if !o.get(o.settingsPath).exists() {
		o.apply(o.settingsPath, settings)
	}
	if o.err == nil {
		o.provisioned = module.Metadata.UID
	}
}

func (o *operator) statusFor(module object) moduleStatus {
	status := moduleStatus{
		ObservedGeneration: module.Metadata.Generation,
		Conditions:         []condition{{Type: "Ready", Status: "False"}},
		Releases:           []release{{Name: "platform", Version: o.get(o.configPath).Data["platformVersion"]}},
	}
	if o.get(o.deploymentPath).Status.ReadyReplicas > 0 {
		status.Conditions[0].Status = "True"
	}
	before := module.Status
	wasReady := len(before.Conditions) > 0 && before.Conditions[0].Status == "True"
	switch {
	case o.fault == "names-no-generation":
		status.ObservedGeneration = 0
	case o.fault == "names-its-own-version":
		status.Releases[0].Version = "0.1.0"
	case o.fault == "keeps-its-generation" && wasReady:
		status.ObservedGeneration = before.ObservedGeneration
	case o.fault == "keeps-its-version" && wasReady:
		status.Releases = before.Releases
	case o.fault == "stays-ready" && wasReady:
		status.Conditions = before.Conditions
	}
	return status
}
