package spec

// Kubernetes names the clusters that berth writes to, by their contexts in the server's kubeconfig.
type Kubernetes struct {
	Management *Management `json:"management,omitempty"`
	Workload   *Workload   `json:"workload,omitempty"`
}

// Management is where the ConfigMap with a cluster's outputs goes.
type Management struct {
	Context   string `json:"context"`
	Namespace string `json:"namespace"`
}

// Workload is the cluster itself.
type Workload struct {
	Context string `json:"context"`
}
