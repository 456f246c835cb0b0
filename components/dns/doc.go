// Package dns groups the components that make or borrow a cluster's private zones, one package per cloud.
package dns
