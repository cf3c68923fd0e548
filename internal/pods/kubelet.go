package pods

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// KubeletAPI answers what the API server asks of any node. That is the logs of the programs that run.
func (r *Runtime) KubeletAPI() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", r.serveLog)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "odhsim's nodes serve logs, and nothing else", http.StatusBadRequest)
	})
	return mux
}

func (r *Runtime) serveLog(w http.ResponseWriter, request *http.Request) {
	options := readLogOptions(request.URL.Query())
	log, err := r.findLog(request.PathValue("namespace"), request.PathValue("pod"), request.PathValue("container"), options.previous)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/plain")
	next := 0
	for {
		changed := log.changed.next()
		lines, after, closed := log.from(next)
		next = after
		if !options.write(w, lines) || closed || !options.follow {
			return
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-request.Context().Done():
			return
		}
	}
}

func (r *Runtime) findLog(namespace, podName, name string, previous bool) (*outputLog, error) {
	var containers []*container
	if p := r.find(namespace, podName); p != nil {
		containers = p.containers
	}
	i := slices.IndexFunc(containers, func(c *container) bool { return c.Name == name && c.image != nil })
	if i < 0 {
		return nil, fmt.Errorf("container %q in pod %q is only simulated: no target file gives its image", name, podName)
	}
	now := containers[i].state()
	switch {
	case now.log == nil:
		return nil, fmt.Errorf("container %q in pod %q is waiting to start: %s", name, podName, now.State.Waiting.Reason)
	case !previous || now.State.Waiting != nil:
		// While it waits for its next run, the last one is the previous one too.
		return now.log, nil
	case now.previousLog == nil:
		return nil, fmt.Errorf("previous terminated container %q in pod %q not found", name, podName)
	}
	return now.previousLog, nil
}

// logOptions are those of kubectl logs. The API server has validated them.
type logOptions struct {
	follow, previous, timestamps bool
	since                        time.Time
	// tail holds for the first lines that are written, and bytesLeft for all.
	tail, bytesLeft int
}

func readLogOptions(query url.Values) *logOptions {
	number := func(name string) int {
		value, err := strconv.Atoi(query.Get(name))
		if err != nil {
			return math.MaxInt
		}
		return value
	}
	options := &logOptions{
		follow:     query.Get("follow") == "true",
		previous:   query.Get("previous") == "true",
		timestamps: query.Get("timestamps") == "true",
		tail:       number("tailLines"),
		bytesLeft:  number("limitBytes"),
	}
	options.since, _ = time.Parse(time.RFC3339, query.Get("sinceTime"))
	if query.Has("sinceSeconds") {
		options.since = time.Unix(time.Now().Unix()-int64(number("sinceSeconds")), 0)
	}
	return options
}

// write reports whether more may follow.
func (o *logOptions) write(w io.Writer, lines []logLine) bool {
	lines = lines[len(lines)-min(len(lines), o.tail):]
	o.tail = math.MaxInt
	for _, line := range lines {
		if line.at.Before(o.since) {
			continue
		}
		text := line.text
		if o.timestamps {
			text = line.at.UTC().Format(time.RFC3339Nano) + " " + text
		}
		written, err := io.WriteString(w, text[:min(len(text), o.bytesLeft)])
		o.bytesLeft -= written
		if err != nil || o.bytesLeft == 0 {
			return false
		}
	}
	return true
}
