// Package network groups the components that make or borrow a cluster's network, one package per cloud.
// Each declares a layout planned by package topology.
package network
