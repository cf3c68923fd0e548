package main

import (
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
)

// serve tells what it sees, and then answers. Its arguments are files to print.
func serve(paths []string) error {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	describe(paths)
	http.HandleFunc("/ready", ready)
	http.HandleFunc("/admit", admit)
	failure := make(chan error)
	go func() { failure <- http.ListenAndServe(":8081", nil) }()
	go func() { failure <- http.ListenAndServeTLS(":9443", "/certs/tls.crt", "/certs/tls.key", nil) }()
	select {
	case err := <-failure:
		return err
	case <-stop:
		log.Print("stopping")
		return nil
	}
}

func describe(paths []string) {
	for _, entry := range os.Environ() {
		log.Print("env ", entry)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			log.Print(err)
			continue
		}
		log.Printf("file %s: %s", path, content)
	}
	interfaces, _ := net.Interfaces()
	var names []string
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 {
			names = append(names, found.Name)
		}
	}
	log.Printf("interfaces %v, pid %d, uid %d", names, os.Getpid(), os.Getuid())
	log.Print("writing to the image: ", os.WriteFile("/new", nil, 0o600))
	log.Print("user ", whoAmI())
}

func whoAmI() string {
	const review = `{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}`
	response, err := request(http.MethodPost, "/apis/authentication.k8s.io/v1/selfsubjectreviews", "application/json", review)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	var answer struct {
		Status struct{ UserInfo struct{ Username string } }
	}
	_ = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Status.UserInfo.Username
}

// ready goes by a file, so that a test can decide through a ConfigMap.
func ready(w http.ResponseWriter, _ *http.Request) {
	if mood, _ := os.ReadFile("/config/mood"); string(mood) != "ready" {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

// admit refuses everything, in words that no stand-in would use. An object named "crash" ends the program.
func admit(w http.ResponseWriter, r *http.Request) {
	var review struct{ Request struct{ UID, Name string } }
	_ = json.NewDecoder(r.Body).Decode(&review)
	if strings.HasPrefix(review.Request.Name, "crash") {
		log.Fatal("crashing")
	}
	host, _ := os.Hostname()
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview",
		"response": {"uid": %q, "allowed": false, "status": {"message": "refused by %s"}}}`, review.Request.UID, host)
}
