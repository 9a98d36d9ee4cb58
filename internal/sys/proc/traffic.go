package proc

import "net/netip"

// Connection is an established TCP connection, as one of its ends sees it.
type Connection struct {
	Local, Remote netip.AddrPort
	// Accepted says that something listens on its local port.
	Accepted bool
}

// Traffic is what a network namespace has.
type Traffic struct {
	Connections []Connection
	// Surplus is the connections that it has accepted so far, less those that it has made. Those within
	// a group of namespaces cancel out, so their sum changes only by traffic with others.
	Surplus int64
}
