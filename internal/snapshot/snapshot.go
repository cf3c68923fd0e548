// Package snapshot keeps what a new cluster's etcd holds once its CRDs are served, so that the next one can start from there.
package snapshot

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
)

// keptPrefixes are the only keys that go into a snapshot. None of their objects holds a key, a token or an address.
var keptPrefixes = []string{
	"/registry/apiextensions.k8s.io/customresourcedefinitions/",
	"/registry/apiregistration.k8s.io/apiservices/",
	"/registry/clusterrolebindings/",
	"/registry/clusterroles/",
	"/registry/flowschemas/",
	"/registry/namespaces/",
	"/registry/priorityclasses/",
	"/registry/prioritylevelconfigurations/",
	"/registry/rolebindings/",
	"/registry/roles/",
	"/registry/servicecidrs/",
}

// mostSnapshots bounds the folder, in which each takes about 50 kB.
const mostSnapshots = 64

// placeholder stands for the certificate in the CRDs' conversion webhooks, which is new for each cluster.
var placeholder = []byte(`"the certificate of the cluster's own authority"`)

// A Snapshot is the place for one kind of cluster's content, whether or not that has been saved yet.
type Snapshot struct {
	path string
	// certificate is that of the cluster's authority, as it is written in JSON.
	certificate []byte
}

// For returns the snapshot in a folder that belongs to these ingredients: all that decides what etcd comes to hold.
func For(folder string, certificate []byte, ingredients ...any) (Snapshot, error) {
	s := Snapshot{certificate: []byte(`"` + base64.StdEncoding.EncodeToString(certificate) + `"`)}
	text, err := json.Marshal([]any{keptPrefixes, ingredients})
	if err != nil {
		return s, fmt.Errorf("naming the snapshot: %w", err)
	}
	key := sha256.Sum256(bytes.ReplaceAll(text, s.certificate, placeholder))
	s.path = filepath.Join(folder, fmt.Sprintf("%x.gz", key))
	return s, nil
}

// Restore fills an empty store. It reports false, and has written nothing, if the snapshot is missing or damaged.
func (s Snapshot) Restore(ctx context.Context, store Store) (restored bool, err error) {
	entries, isSound := s.read()
	if !isSound {
		return false, nil
	}
	// The time says which snapshots are still in use.
	_ = os.Chtimes(s.path, time.Now(), time.Now())
	return true, store.Put(ctx, replaceInValues(entries, placeholder, s.certificate))
}

// Save is for a store to which only the API server's own objects and the CRDs have been written.
func (s Snapshot) Save(ctx context.Context, store Store) error {
	var entries []Entry
	for _, prefix := range keptPrefixes {
		found, err := store.List(ctx, prefix)
		if err != nil {
			return err
		}
		entries = append(entries, found...)
	}
	err := s.write(replaceInValues(entries, s.certificate, placeholder))
	if err != nil {
		return err
	}
	return removeOldest(filepath.Dir(s.path))
}

func replaceInValues(entries []Entry, old, replacement []byte) []Entry {
	for i, entry := range entries {
		entries[i].Value = bytes.ReplaceAll(entry.Value, old, replacement)
	}
	return entries
}

// content is what the file holds. With its own name in it, a file that has been copied over another counts as damaged.
type content struct {
	Name    string
	Entries []Entry
}

func (s Snapshot) read() (entries []Entry, isSound bool) {
	compressed, err := os.ReadFile(s.path)
	if err != nil {
		return nil, false
	}
	unpacking, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, false
	}
	// gzip compares its checksum only at the end, so all is read before any is decoded.
	encoded, err := io.ReadAll(unpacking)
	if err != nil {
		return nil, false
	}
	var saved content
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&saved)
	return saved.Entries, err == nil && saved.Name == filepath.Base(s.path)
}

func (s Snapshot) write(entries []Entry) error {
	var compressed bytes.Buffer
	packing := gzip.NewWriter(&compressed)
	err := gob.NewEncoder(packing).Encode(content{Name: filepath.Base(s.path), Entries: entries})
	if err != nil {
		return err
	}
	err = packing.Close()
	if err != nil {
		return err
	}
	folder := filepath.Dir(s.path)
	err = os.MkdirAll(folder, 0o700)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.path, compressed.Bytes(), 0o600, renameio.WithTempDir(folder))
}

// removeOldest leaves the files that were used last. Another odhsim may be removing the same ones.
func removeOldest(folder string) error {
	listed, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var files []os.FileInfo
	for _, entry := range listed {
		file, err := entry.Info()
		if err == nil {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(mostSnapshots, len(files)):] {
		_ = os.Remove(filepath.Join(folder, file.Name()))
	}
	return nil
}
