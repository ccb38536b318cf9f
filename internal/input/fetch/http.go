package fetch

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"oras.land/oras-go/v2/registry/remote/retry"
)

const dialTimeout, answerTimeout = 10 * time.Second, time.Minute

// retries repeat a request three times after a 408, a 429, a 5xx or a timeout in connecting. They follow Retry-After.
var retries = &retry.GenericPolicy{Retryable: retry.DefaultPredicate, Backoff: retry.DefaultBackoff, MaxWait: 10 * time.Second, MaxRetry: 3}

// Access is the credentials and the TLS settings for a server. Its tags are those of Helm's repositories.yaml.
type Access struct {
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	CAFile   string `yaml:"caFile"`
	CertFile string `yaml:"certFile"`
	KeyFile  string `yaml:"keyFile"`
	Insecure bool   `yaml:"insecure_skip_tls_verify"`
	// Accept is the header of that name.
	Accept string `yaml:"-"`
}

// A StatusError is the HTTP status of an answer that is not 200.
type StatusError int

func (e StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

// Stream passes the body of a URL to read, with its size or -1.
func (a Access) Stream(ctx context.Context, address string, read func(body io.Reader, size int64) error) error {
	client, err := a.Client(ctx)
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return WithoutPath(err)
	}
	if a.Username+a.Password != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	if a.Accept != "" {
		request.Header.Set("Accept", a.Accept)
	}
	response, err := client.Do(request)
	if err != nil {
		return WithoutPath(err)
	}
	defer func() { _ = response.Body.Close() }() // nothing was written
	if response.StatusCode != http.StatusOK {
		return StatusError(response.StatusCode)
	}
	return read(response.Body, response.ContentLength)
}

// Client returns a client with the TLS settings and the retries. It does not send the password.
// Each of its requests ends with ctx, because Helm's registry client takes no context.
func (a Access) Client(ctx context.Context) (*http.Client, error) {
	config := &tls.Config{InsecureSkipVerify: a.Insecure}
	if a.CAFile != "" {
		pem, err := os.ReadFile(a.CAFile)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate", a.CAFile)
		}
	}
	if a.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(a.CertFile, a.KeyFile)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return &http.Client{Transport: transport{ctx: ctx, Transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:       config,
		TLSHandshakeTimeout:   dialTimeout,
		ResponseHeaderTimeout: answerTimeout,
		ForceAttemptHTTP2:     true,
		// Some servers label an archive as gzip-encoded, and it would arrive unzipped.
		DisableCompression: true,
	}}}, nil
}

type transport struct {
	*http.Transport
	ctx context.Context
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	retrying := retry.Transport{Base: t.Transport, Policy: func() retry.Policy { return retries }}
	return retrying.RoundTrip(request.WithContext(t.ctx))
}

// Unreachable reports an error of the network or of a busy server, as opposed to a refusal or an untrusted certificate.
func Unreachable(err error) bool {
	if status, answered := errors.AsType[StatusError](err); answered {
		return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
	}
	_, failed := errors.AsType[*net.OpError](err)
	timeout, ok := errors.AsType[net.Error](err)
	return failed || ok && timeout.Timeout() || errors.Is(err, io.EOF)
}

// Denied reports an answer that asks for other credentials.
func Denied(err error) bool {
	return errors.Is(err, StatusError(http.StatusUnauthorized)) || errors.Is(err, StatusError(http.StatusForbidden))
}
