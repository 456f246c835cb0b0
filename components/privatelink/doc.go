// Package privatelink groups the components of private connectivity, one package per cloud. The side
// that offers a service and the side that connects to it are separate components.
package privatelink
