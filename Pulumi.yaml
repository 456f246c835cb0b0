name: berth
description: The cloud ground under one Kubernetes cluster. Run make build first.
runtime:
  name: go
  options:
    binary: bin/berth-stack
