package setstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kdag.dev/kdag/internal/kube/apierr"
	"kdag.dev/kdag/internal/kube/client"
	"kdag.dev/kdag/internal/model/live"
	"kdag.dev/kdag/internal/model/record"
	"kdag.dev/kdag/internal/model/timing"
)

const (
	// A holder that cannot renew stops this long before anyone else may start.
	safetyMargin = 4 * time.Second
	pollInterval = 500 * time.Millisecond
	// userAnnotation on a Lease names the user of the run that has it.
	userAnnotation = "kdag.dev/user"
)

// ErrLockLost is why a run stops when another may have started.
var ErrLockLost = errors.New("the set's lock was lost, so the run stopped")

// A HeldError says that another run has the lock.
type HeldError struct {
	Name record.Name
	// Holder describes the other run: its user, when it took the lock, and its process.
	Holder  string
	Expires time.Duration
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("set %s is locked by %s; if that run has died, the lock expires in %s; use --lock-timeout to wait for it",
		e.Name, e.Holder, e.Expires.Round(time.Second))
}

// A Lock keeps two runs of one set apart. client-go's leader election does not
// serve: it watches a Lease for a whole span before it takes an expired one.
type Lock struct {
	api    client.API
	ref    client.Ref
	holder string
	user   func() string
	lease  *coordinationv1.Lease
	// renewed is when the lease's span began, by our clock.
	renewed time.Time

	stop    context.CancelFunc
	stopped chan struct{}
}

// Lock takes the set's Lease, waiting up to patience and calling waiting while
// another run has it. If the lock is lost later, lost is called with ErrLockLost.
// The Lease names the result of user, which is first called after the Lease has been read, so that it can be looked up meanwhile.
func (s Store) Lock(ctx context.Context, patience time.Duration, user func() string, waiting func(holder string), lost func(error)) (*Lock, error) {
	host, _ := os.Hostname() // the random part is what tells holders apart
	l := &Lock{
		// Renewals must not queue behind the run's own requests.
		api: s.Client.Limited(0), ref: client.Leases.At(s.Name.Namespace, "kdag-"+s.Name.Name),
		holder: fmt.Sprintf("kdag on %s, pid %d, run %s", host, os.Getpid(), rand.Text()[:6]), user: user, stopped: make(chan struct{}),
	}
	for deadline := time.Now().Add(patience); ; {
		err := l.acquire(ctx, s.Name)
		held, isHeld := errors.AsType[*HeldError](err)
		switch {
		case err == nil && time.Since(l.renewed) > timing.Current.LeaseSpan/2:
			continue // the write was so slow that little of its span is left
		case err == nil:
			renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
			l.stop = stop
			go l.keep(renewing, lost)
			return l, nil
		case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
			continue
		case !isHeld:
			return nil, fmt.Errorf("lock set %s: %w", s.Name, err)
		case !time.Now().Before(deadline):
			return nil, err
		}
		waiting(held.Holder)
		if err := client.Sleep(ctx, pollInterval); err != nil {
			return nil, fmt.Errorf("%w: %w", err, held)
		}
	}
}

func (l *Lock) read(ctx context.Context) (*coordinationv1.Lease, error) {
	object, err := l.api.Get(ctx, l.ref, client.Whole)
	if err != nil || object == nil {
		return nil, err
	}
	return live.As[coordinationv1.Lease](object)
}

func holderOf(lease *coordinationv1.Lease) string {
	if lease == nil || lease.Spec.HolderIdentity == nil {
		return ""
	}
	return *lease.Spec.HolderIdentity
}

// describeHolder leaves out the user and the time if the Lease lacks them, as that of an older kdag does.
func describeHolder(lease *coordinationv1.Lease) string {
	text := holderOf(lease)
	if user := lease.Annotations[userAnnotation]; user != "" {
		text = user + " (" + text + ")"
	}
	if since := lease.Spec.AcquireTime; since != nil {
		text += " since " + since.UTC().Format(time.RFC3339)
	}
	return text
}

func (l *Lock) acquire(ctx context.Context, name record.Name) error {
	lease, err := l.read(ctx)
	if err != nil {
		return err
	}
	if holder := holderOf(lease); holder != "" && holder != l.holder && lease.Spec.RenewTime != nil && lease.Spec.LeaseDurationSeconds != nil {
		if left := lease.Spec.RenewTime.Add(time.Duration(*lease.Spec.LeaseDurationSeconds) * time.Second).Sub(l.api.Now()); left > 0 {
			return &HeldError{name, describeHolder(lease), left}
		}
	}
	if lease == nil {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: l.ref.Namespace, Name: l.ref.Name}}
		lease.SetGroupVersionKind(l.ref.GroupVersionKind)
	}
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, userAnnotation, l.user())
	lease.Spec.AcquireTime = new(metav1.NewMicroTime(l.api.Now()))
	return l.write(ctx, lease)
}

func (l *Lock) write(ctx context.Context, lease *coordinationv1.Lease) error {
	asked := time.Now()
	// The server's clock is the one that all holders share.
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &l.holder, AcquireTime: lease.Spec.AcquireTime, RenewTime: new(metav1.NewMicroTime(l.api.Now())),
		LeaseDurationSeconds: new(int32(timing.Current.LeaseSpan / time.Second))}
	stored, err := put(ctx, l.api, l.ref, lease, lease.ResourceVersion != "")
	if err == nil {
		lease.UID, lease.ResourceVersion, l.lease, l.renewed = stored.UID, stored.ResourceVersion, lease, asked
	}
	return err
}

func (l *Lock) keep(ctx context.Context, lost func(error)) {
	defer close(l.stopped)
	var trouble error // the first since the last renewal; later tries may have had no time
	for client.Sleep(ctx, timing.Current.LeaseRenewal) == nil {
		safeUntil := l.renewed.Add(timing.Current.LeaseSpan - safetyMargin)
		bounded, cancel := context.WithTimeout(ctx, min(2*timing.Current.LeaseRenewal, time.Until(safeUntil)))
		err := l.renew(bounded)
		cancel()
		trouble = cmp.Or(trouble, err)
		switch {
		case err == nil || ctx.Err() != nil:
			trouble = nil
		case errors.Is(err, ErrLockLost):
			lost(err)
			return
		case apierr.FailedWebhook(err) != "":
			// A webhook that is still starting, perhaps the set's own, refuses every other run too.
			l.renewed, trouble = time.Now(), nil
		case time.Until(safeUntil) < timing.Current.LeaseRenewal:
			// The cause is not wrapped, or a renewal's deadline would pass for the run's.
			lost(fmt.Errorf("%w; it could not be renewed: %s", ErrLockLost, trouble.Error()))
			return
		}
	}
}

func (l *Lock) renew(ctx context.Context) error {
	err := l.write(ctx, l.lease)
	if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && !apierrors.IsInvalid(err) {
		return err
	}
	// Our own last renewal may have landed with its reply lost.
	lease, err := l.read(ctx)
	switch {
	case err != nil:
		return err
	case holderOf(lease) != l.holder:
		return ErrLockLost
	}
	return l.write(ctx, lease)
}

// Abandon stops renewing, for a Lease that is about to go with its namespace.
func (l *Lock) Abandon() {
	l.stop()
	<-l.stopped
}

// Release frees the lock, if it is still ours.
func (l *Lock) Release(ctx context.Context) error {
	l.Abandon()
	ctx, cancel := context.WithTimeout(ctx, timing.Current.LeaseSpan) // by then it has expired
	defer cancel()
	for lease := l.lease; holderOf(lease) == l.holder; {
		_, err := l.api.Delete(ctx, l.ref, metav1.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion})
		if !apierrors.IsConflict(err) {
			return err
		}
		if lease, err = l.read(ctx); err != nil {
			return err
		}
	}
	return nil
}
