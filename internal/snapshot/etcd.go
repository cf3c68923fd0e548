package snapshot

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
)

// An Entry is one key of a store, with its value.
type Entry struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value"`
}

// A Store is what a snapshot is taken of.
type Store interface {
	// List returns the entries whose keys start with a prefix.
	List(ctx context.Context, prefix string) ([]Entry, error)
	Put(ctx context.Context, entries []Entry) error
}

// etcd takes at most 128 operations and 1.5 MB in one transaction.
const (
	mostEntriesAtOnce = 128
	mostBytesAtOnce   = 1 << 20
)

// Etcd is the Store that listens on the socket at this path. It uses etcd's JSON API, since etcd's own client would bring
// gRPC into every test that imports odhsim.
type Etcd string

// List implements Store.
func (e Etcd) List(ctx context.Context, prefix string) ([]Entry, error) {
	var response struct{ KVs []Entry }
	request := map[string][]byte{"key": []byte(prefix), "range_end": []byte(prefix + "\xff")}
	err := e.call(ctx, "range", request, &response)
	return response.KVs, err
}

// Put implements Store.
func (e Etcd) Put(ctx context.Context, entries []Entry) error {
	type operation struct {
		Put Entry `json:"requestPut"`
	}
	for _, batch := range inBatches(entries) {
		var operations []operation
		for _, entry := range batch {
			operations = append(operations, operation{Put: entry})
		}
		err := e.call(ctx, "txn", map[string][]operation{"success": operations}, &struct{}{})
		if err != nil {
			return err
		}
	}
	return nil
}

// inBatches divides entries among transactions. One that is too large to share a transaction gets its own.
func inBatches(entries []Entry) [][]Entry {
	var batches [][]Entry
	size := 0
	for _, entry := range entries {
		last := len(batches) - 1
		size += len(entry.Value)
		if last < 0 || len(batches[last]) == mostEntriesAtOnce || size > mostBytesAtOnce {
			batches = append(batches, []Entry{entry})
			size = len(entry.Value)
			continue
		}
		batches[last] = append(batches[last], entry)
	}
	return batches
}

func (e Etcd) call(ctx context.Context, method string, request, response any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/v3/kv/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", string(e))
	}
	client := http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	answer, err := client.Do(post)
	if err != nil {
		return fmt.Errorf("asking etcd: %w", err)
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		complaint, _ := io.ReadAll(answer.Body)
		return fmt.Errorf("etcd answers %s: %s", answer.Status, complaint)
	}
	return json.NewDecoder(answer.Body).Decode(response)
}
