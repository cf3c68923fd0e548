version: 1
pools:
- {name: worker, count: 2}
- name: h100
  count: 2
  cpu: 96
  memory: 1Ti
  labels: {gpu: h100}
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
  accelerators: {model: H100, count: 4}
- name: l40s
  count: 2
  labels: {gpu: l40s}
  accelerators: {model: L40S, count: 2}
