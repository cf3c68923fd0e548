package controlplane

import (
	"slices"
	"testing"
)

func TestTheAuditLogIsReadInPiecesAndAWatchCountsOnce(t *testing.T) {
	const log = `{"stage":"ResponseStarted","verb":"watch","objectRef":{"resource":"pods"}}
not an event
{"stage":"ResponseComplete","verb":"watch","objectRef":{"resource":"pods"}}
{"stage":"ResponseComplete","verb":"patch","user":{"username":"u"},"objectRef":{"resource":"pods","subresource":"status"},` +
		`"responseStatus":{"code":403},"annotations":{"authorization.k8s.io/decision":"forbid"}}
`
	audit := newAudit()
	var got []Request
	audit.Observe(func(request Request) { got = append(got, request) })
	for piece := range slices.Chunk([]byte(log), 10) {
		_, _ = audit.Write(piece)
	}
	want := []Request{{Verb: "watch", Resource: "pods"}, {User: "u", Verb: "patch", Resource: "pods/status", Code: 403, Forbidden: true}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
