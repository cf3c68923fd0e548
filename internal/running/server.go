package running

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"time"

	"github.com/odhsim/odhsim/internal/faults"
)

// answer serves the control socket until it is closed. Only this user can reach it, since it is in the workspace.
func (h *Host) answer() {
	routes := http.NewServeMux()
	routes.Handle(describePath, exchange(h.describe))
	routes.Handle(statusPath, exchangeWhenReady(h, (*served).status))
	routes.Handle(faultPath, exchangeWhenReady(h, (*served).fault))
	routes.Handle(undoPath, exchangeWhenReady(h, (*served).undo))
	routes.Handle(leaseFaultPath, exchangeWhenReady(h, (*served).scenarioFault))
	routes.Handle(leaseTimersPath, exchangeWhenReady(h, (*served).scenarioTimers))
	routes.Handle(leaseUndoPath, exchangeWhenReady(h, (*served).undoScenario))
	routes.Handle(watchPath, streamWhenReady(h, (*served).watch))
	routes.Handle(leasePath, streamWhenReady(h, (*served).lease))
	routes.HandleFunc(stopPath, h.stop)
	server := &http.Server{Handler: routes, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(h.log, "", 0)}
	_ = server.Serve(h.listener)
}

// stop gives no answer: the connection ends with the process.
func (h *Host) stop(_ http.ResponseWriter, r *http.Request) {
	h.options.Stop()
	// The server notices that a client has gone only once its request has been read.
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// exchange handles a request that has one answer.
func exchange[Request, Answer any](handle func(context.Context, Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := readRequest(r, &request); err != nil {
			http.Error(w, "reading the request: "+err.Error(), http.StatusBadRequest)
			return
		}
		answer, err := handle(r.Context(), request)
		if err != nil {
			refuse(w, err)
			return
		}
		_ = json.NewEncoder(w).Encode(answer)
	}
}

// readRequest reads the body to its end, after which the request's context ends if the client goes.
func readRequest(r *http.Request, request any) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, request)
}

func refuse(w http.ResponseWriter, err error) {
	code := http.StatusUnprocessableEntity
	if errors.As(err, new(faults.Harm)) {
		code = http.StatusConflict
	}
	http.Error(w, err.Error(), code)
}

func exchangeWhenReady[Request, Answer any](h *Host, handle func(*served, context.Context, Request) (Answer, error)) http.HandlerFunc {
	return exchange(func(ctx context.Context, request Request) (Answer, error) {
		ready := h.served.Load()
		if ready == nil {
			var none Answer
			return none, stillStarting(h.Name)
		}
		ctx, cancel := ready.cluster.Bind(ctx)
		defer cancel()
		return handle(ready, ctx, request)
	})
}

// streamWhenReady handles a request that stays open, and has any number of answers.
func streamWhenReady(h *Host, handle func(s *served, ctx context.Context, send func(any))) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ready := h.served.Load()
		if ready == nil {
			refuse(w, stillStarting(h.Name))
			return
		}
		if err := readRequest(r, &nothing{}); err != nil {
			refuse(w, err)
			return
		}
		ctx, cancel := ready.cluster.Bind(r.Context())
		defer cancel()
		handle(ready, ctx, func(answer any) {
			// A client that has gone ends the context.
			_ = json.NewEncoder(w).Encode(answer)
			_ = http.NewResponseController(w).Flush()
		})
	}
}
