package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"kdag.dev/kdag/internal/kube/apierr"
)

const (
	// A request that gets no answer in this time is sent again, with twice as long.
	firstPatience = 15 * time.Second
	// serverErrorTries bounds the retries of errors that may well be permanent.
	serverErrorTries = 6
	// writeGrace lets a write that is under way at an interrupt finish, so that its fate is known.
	writeGrace = 2 * time.Second
)

// A Listener hears what happens to the requests made under a context.
type Listener struct {
	// Retrying gets each error that is about to be retried.
	Retrying func(error)
	// Warned gets the server's warnings.
	Warned func(string)
}

type listenerKey struct{}

// WithListener attaches a listener, both of whose fields must be set.
func WithListener(ctx context.Context, l Listener) context.Context {
	return context.WithValue(ctx, listenerKey{}, l)
}

// WithoutListener is for requests that are beside the point, or made from several goroutines.
func WithoutListener(ctx context.Context) context.Context {
	return context.WithValue(ctx, listenerKey{}, struct{}{})
}

// retry runs attempt until it works, or fails for a reason other than the
// network or the server's health. Each attempt takes a place in the gate.
func (c *Client) retry(ctx context.Context, write bool, attempt func(context.Context) error) error {
	var backoff Backoff
	var last error
	patience, tries := firstPatience, 0
	for {
		if err := c.requests.Enter(ctx); err != nil {
			return stopped(err, last)
		}
		err := within(ctx, patience, write, attempt)
		c.requests.Leave()
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return stopped(ctx.Err(), last)
		case errors.Is(err, context.DeadlineExceeded):
			err = fmt.Errorf("no answer from %s in %s", c.server, patience)
			patience *= 2
		case apierr.Transient(err):
		case apierr.MaybeTransient(err) && tries < serverErrorTries:
			tries++
		default:
			return err
		}
		last = err
		if l, ok := ctx.Value(listenerKey{}).(Listener); ok {
			l.Retrying(err)
		}
		if err := backoff.Wait(ctx, err); err != nil {
			return stopped(err, last)
		}
	}
}

func within(ctx context.Context, patience time.Duration, write bool, attempt func(context.Context) error) error {
	if !write {
		bounded, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return attempt(bounded)
	}
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			_ = Sleep(bounded, writeGrace) // cut short when the write ends
		}
		cancel()
	})()
	return attempt(bounded)
}

// stopped keeps the last real error, which says more than that time ran out.
func stopped(why, last error) error {
	if last == nil {
		return why
	}
	return fmt.Errorf("%w; the last try gave: %s", why, last.Error())
}

// send makes a request with retries, and returns the body of the reply.
func (c *Client) send(ctx context.Context, write bool, request func() *rest.Request) (body []byte, err error) {
	err = c.retry(ctx, write, func(ctx context.Context) error {
		result := request().MaxRetries(0).Do(ctx)
		if l, ok := ctx.Value(listenerKey{}).(Listener); ok {
			for _, warning := range result.Warnings() {
				l.Warned(warning.Text)
			}
		}
		body, _ = result.Raw()
		return result.Error()
	})
	return body, err
}

const firstDelay, longestDelay = 100 * time.Millisecond, 2 * time.Second

// A Backoff spaces retries. The zero value is ready for use.
type Backoff struct{ delay time.Duration }

// Next returns the next delay.
func (b *Backoff) Next() time.Duration {
	b.delay = min(max(2*b.delay, firstDelay), longestDelay)
	return b.delay*3/4 + rand.N(b.delay/2)
}

// Wait sleeps for the next delay, or longer if the error asks for that.
func (b *Backoff) Wait(ctx context.Context, cause error) error {
	delay := b.Next()
	if seconds, asked := apierrors.SuggestsClientDelay(cause); asked {
		delay = max(delay, time.Duration(seconds)*time.Second)
	}
	return Sleep(ctx, delay)
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
