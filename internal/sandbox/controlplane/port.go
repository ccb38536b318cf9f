package controlplane

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
)

// Ports come from below the range that the kernel hands out, so that no
// outgoing connection takes ours while the API server starts or restarts.
const (
	firstPort    = 20000
	portCount    = 10000
	portAttempts = 10
)

func freePort() (port int, err error) {
	for range portAttempts {
		port = firstPort + rand.IntN(portCount)
		var listener net.Listener
		listener, err = net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port)))
		if err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("find a port for the API server: %w", err)
}

// lostPort reports whether a server ended because its port was taken.
func lostPort(err error) bool {
	return err != nil && strings.Contains(err.Error(), "address already in use")
}
