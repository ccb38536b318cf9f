// Package client makes every request to the API server: discovery, reads, watches,
// applies and deletes, with retries and a bound on requests in flight.
package client

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"
)

// A Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	*connection
	// requests bounds what is in flight. It is nil where there is no bound.
	requests *Gate
	// bulky bounds the writes of large CRDs, each of which keeps a server's core busy.
	bulky *Gate
}

type connection struct {
	server    string
	rest      *rest.RESTClient
	http      *http.Client
	dialer    *connrotation.Dialer
	discovery *discovery.DiscoveryClient
	catalog   catalog
	// skew is how far the server's clock is ahead of ours.
	skew atomic.Int64
}

// New prepares a client, and dials nothing.
func New(config *rest.Config) (*Client, error) {
	c := &connection{server: config.Host}
	config = rest.CopyConfig(config)
	config.QPS = -1 // the gate is the limit
	config.WarningHandler, config.WarningHandlerWithContext = nil, rest.NoWarnings{}
	config.ContentConfig = rest.ContentConfig{ContentType: "application/json", NegotiatedSerializer: metainternal.Codecs.WithoutConversion()}
	if config.UserAgent == "" {
		config.UserAgent = "kdag"
	}
	if config.Dial == nil {
		config.Dial = (&net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second}).DialContext // as client-go has it
	}
	c.dialer = connrotation.NewDialer(config.Dial)
	config.Dial = c.dialer.DialContext
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return clockReader{next, c} })
	var err error
	if c.http, err = rest.HTTPClientFor(config); err != nil {
		return nil, fmt.Errorf("set up the connection to %s: %w", c.server, err)
	}
	if c.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, c.http); err != nil {
		return nil, err
	}
	c.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, c.http)
	return &Client{connection: c}, err
}

// bulkyInFlight keeps large CRDs from starving the small writes on the critical path.
// More would not end sooner: the server establishes them one at a time.
const bulkyInFlight = 1

// Limited returns a client for the same cluster with at most n requests in
// flight, or with no bound if n is 0. Watches do not count.
func (c *Client) Limited(n int) API {
	if n == 0 {
		return &Client{connection: c.connection}
	}
	return &Client{c.connection, NewGate(n), NewGate(bulkyInFlight)}
}

// Close drops the client's connections, or the idle ones of a transport that the config brought.
// To drop only idle ones is not enough: HTTP/2 forgets a cancelled watch some time after its call returns.
func (c *Client) Close() {
	utilnet.CloseIdleConnectionsFor(c.http.Transport)
	c.dialer.CloseAll()
}

// Now gives the server's time, to within a second or two.
func (c *Client) Now() time.Time { return time.Now().Add(time.Duration(c.skew.Load())) }

type clockReader struct {
	next       http.RoundTripper
	connection *connection
}

func (r clockReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err == nil {
		if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
			r.connection.skew.Store(int64(time.Until(date).Truncate(2 * time.Second)))
		}
	}
	return response, err
}

func (r clockReader) WrappedRoundTripper() http.RoundTripper { return r.next }
