package platform

import (
	"testing"

	"github.com/odhsim/odhsim/internal/api"
	"github.com/odhsim/odhsim/internal/reference/engine"
	"github.com/odhsim/odhsim/internal/reference/engine/enginetest"
)

func TestAuthBindsGroupsAndCreatesTheAdminsOnlyUnderOAuth(t *testing.T) {
	for mode, wantGroup := range map[string]bool{"IntegratedOAuth": true, "OIDC": false} {
		cluster := enginetest.New(t, enginetest.DSCI(),
			enginetest.Singleton(api.Auth, "spec: {adminGroups: [admins], allowedGroups: [users]}"),
			enginetest.Object(enginetest.Kind("Authentication"), "", "cluster", "spec: {type: "+mode+"}"))
		enginetest.Must(t, authController().Reconcile(t.Context(), cluster.Env))
		cluster.Expect(engine.RoleBinding, "opendatahub", "data-science-admingroup-rolebinding", "subjects: [{name: admins}]")
		cluster.Expect(engine.ClusterRoleBinding, "", "data-science-allowedgroupcluster-rolebinding", "subjects: [{name: users}]")
		hasGroup := cluster.Find(enginetest.Kind("Group"), "", "odh-admins") != nil
		if hasGroup != wantGroup {
			t.Errorf("under %s, whether the group exists is %t", mode, hasGroup)
		}
	}
}

func TestGatewayReportsItsHost(t *testing.T) {
	for spec, host := range map[string]string{"{}": "rh-ai.apps.test", "{subdomain: ai, domain: own.test}": "ai.own.test"} {
		ingress := enginetest.Object(enginetest.Kind("Ingress"), "", "cluster", "spec: {domain: apps.test}")
		cluster := enginetest.New(t, ingress, enginetest.Singleton(api.GatewayConfig, "spec: "+spec))
		enginetest.Must(t, gatewayController().Reconcile(t.Context(), cluster.Env))
		cluster.Expect(api.GatewayConfig, "", "default-gateway", "status: {domain: "+host+"}")
		cluster.Expect(gatewayKind, engine.IngressNamespace, gatewayName, "spec: {listeners: [{hostname: "+host+"}]}")
		cluster.ExpectCondition(api.GatewayConfig, "Ready", "False", "Gateway is not ready")
	}
}

func TestCABundleFollowsItsStateAndTheNamespace(t *testing.T) {
	cases := []struct{ state, namespace, inject, want string }{
		{"Managed", "team", "", "new\n"},
		{"Managed", "team", "false", ""},
		{"Managed", "kube-system", "", "old"},
		{"Unmanaged", "team", "", "old"},
		{"Removed", "team", "", ""},
	}
	for _, test := range cases {
		namespace := enginetest.Object(api.Namespace, "", test.namespace, "status: {phase: Active}")
		namespace.SetAnnotations(map[string]string{injectAnnotation: test.inject})
		cluster := enginetest.New(t, namespace,
			enginetest.Singleton(api.DSCInitialization,
				"spec: {trustedCABundle: {customCABundle: ' new ', managementState: "+test.state+"}}"),
			enginetest.Object(api.ConfigMap, test.namespace, caBundleName, "data: {odh-ca-bundle.crt: old}"))
		enginetest.Must(t, syncCABundle(t.Context(), cluster.Env, test.namespace))
		got := ""
		if bundle := cluster.Find(api.ConfigMap, test.namespace, caBundleName); bundle != nil {
			got = api.Text(bundle, "data", "odh-ca-bundle.crt")
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
