apiVersion: v1
kind: ServiceAccount
metadata: {name: guard, namespace: default}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: default}
data: {mood: ready}
---
apiVersion: v1
kind: Secret
metadata: {name: login, namespace: default}
stringData: {word: open-sesame}
---
apiVersion: v1
kind: Service
metadata:
  name: guard
  namespace: default
  annotations: {service.beta.openshift.io/serving-cert-secret-name: guard-tls}
spec:
  selector: {app: guard}
  ports: [{port: 443, targetPort: webhook}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: guard
  annotations: {service.beta.openshift.io/inject-cabundle: "true"}
webhooks:
- name: guard.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: default, name: guard, path: /admit}}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [podtemplates], operations: [CREATE]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: guard, namespace: default}
spec:
  selector: {matchLabels: {app: guard}}
  template:
    metadata: {labels: {app: guard}}
    spec:
      serviceAccountName: guard
      securityContext: {runAsUser: 1234}
      initContainers:
      - name: prepare
        image: example.test/binary:any
        args: [write, /shared/note, from the init container]
        volumeMounts: [{name: shared, mountPath: /shared}]
      containers:
      - name: guard
        image: example.test/archive:v1
        args: [serve, /shared/note, /config/mood, /login/word, /opt/layer, /opt/removed, /about/name, /etc/passwd, $(FROM_IMAGE), /$(MOOD)]
        env:
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: MOOD, valueFrom: {configMapKeyRef: {name: settings, key: mood}}}
        - {name: MEGABYTES, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
        resources: {limits: {memory: 1Gi}}
        securityContext: {readOnlyRootFilesystem: true}
        ports: [{name: webhook, containerPort: 9443}]
        startupProbe: {exec: {command: [module, find, /shared/note]}, periodSeconds: 1, timeoutSeconds: 30}
        readinessProbe: {httpGet: {path: /ready, port: 8081}, periodSeconds: 1, failureThreshold: 2, timeoutSeconds: 10}
        volumeMounts:
        - {name: shared, mountPath: /shared}
        - {name: settings, mountPath: /config}
        - {name: login, mountPath: /login}
        - {name: certificate, mountPath: /certs}
        - {name: about, mountPath: /about}
      volumes:
      - {name: shared, emptyDir: {}}
      - {name: settings, configMap: {name: settings}}
      - {name: login, secret: {secretName: login}}
      - {name: certificate, secret: {secretName: guard-tls}}
      - {name: about, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.namespace}}]}}
