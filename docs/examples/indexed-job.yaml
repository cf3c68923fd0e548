# Three shards of the suite, each in a pod of its own. Afterwards: odhsim report merge /results/*
apiVersion: batch/v1
kind: Job
metadata:
  name: odhsim
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  # A failing shard must not stop the others, or be tried again.
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {fsGroup: 65532}
      containers:
      - name: odhsim
        image: odhsim # built from the Dockerfile
        args: [run, --shard, "$(INDEX)/3", --out, "/results/$(INDEX)"]
        env:
        - name: INDEX
          valueFrom:
            fieldRef:
              fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
        resources:
          requests: {cpu: 2, memory: 2Gi}
        volumeMounts:
        - {name: results, mountPath: /results}
      volumes:
      - name: results
        persistentVolumeClaim: {claimName: odhsim-results}
