// Package trust groups the components that let a cluster's workloads into a cloud, one package per cloud.
package trust
