package proxy

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"
)

// Excuse is the message of each error that the proxy makes up.
const Excuse = "injected by the fault proxy"

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	// Until the body is read, the server does not notice a client that leaves.
	body, err := io.ReadAll(r.Body)
	dropIf(err != nil)
	decision := p.decide(r)
	switch decision.Fault {
	case DropBefore:
		drop()
	case Throttle:
		w.Header().Set("Retry-After", "1")
		refuse(w, http.StatusTooManyRequests, "TooManyRequests")
	case ServerError:
		refuse(w, http.StatusInternalServerError, "InternalError")
	case Unavailable:
		refuse(w, http.StatusServiceUnavailable, "ServiceUnavailable")
	case Unauthorized:
		refuse(w, http.StatusUnauthorized, "Unauthorized")
	case Hang:
		<-r.Context().Done()
		drop()
	case Stall:
		select {
		case <-time.After(decision.After):
		case <-r.Context().Done():
			drop()
		}
		fallthrough
	default:
		p.forward(w, r, body, decision)
	}
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, body []byte, decision Decision) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	outgoing, err := http.NewRequestWithContext(ctx, r.Method, p.upstream.String()+r.URL.RequestURI(), bytes.NewReader(body))
	dropIf(err != nil)
	outgoing.Header = r.Header.Clone()
	outgoing.Header.Del("Authorization")
	reply, err := p.transport.RoundTrip(outgoing)
	dropIf(err != nil)
	defer reply.Body.Close() //nolint:errcheck // it was only read
	maps.Copy(w.Header(), reply.Header)
	if identify(r).Watch && reply.StatusCode == http.StatusOK {
		if decision.Fault == CloseWatch || decision.Fault == BreakWatch || decision.Fault == ExpireWatch {
			defer time.AfterFunc(decision.After, cancel).Stop()
		}
		relayEvents(w, reply.Body, decision.Fault)
		return
	}
	answer, err := io.ReadAll(reply.Body)
	dropIf(err != nil || decision.Fault == DropAfter)
	w.WriteHeader(reply.StatusCode)
	if decision.Fault == CutReply {
		send(w, answer[:len(answer)/2])
		drop()
	}
	send(w, answer)
}

// relayEvents passes on whole events, until the server or the fault's timer ends them.
func relayEvents(w http.ResponseWriter, events io.Reader, fault Fault) {
	send(w, nil)
	for lines := bufio.NewReader(events); ; {
		event, err := lines.ReadBytes('\n')
		switch {
		// A watch that is about to expire loses its events, so that only a new list can show them.
		case err == nil && fault == ExpireWatch:
		case err == nil:
			send(w, event)
		case fault == ExpireWatch:
			send(w, fmt.Appendf(nil, `{"type":"ERROR","object":%s}`+"\n", status(http.StatusGone, "Expired")))
			return
		default:
			dropIf(fault != CloseWatch && err != io.EOF)
			return
		}
	}
}

func status(code int, reason string) []byte {
	return fmt.Appendf(nil, `{"kind":"Status","apiVersion":"v1","metadata":{},"status":"Failure","code":%d,"reason":%q,"message":%q}`,
		code, reason, reason+": "+Excuse)
}

func refuse(w http.ResponseWriter, code int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	send(w, status(code, reason))
}

func send(w http.ResponseWriter, data []byte) {
	_, err := w.Write(data)
	dropIf(err != nil || http.NewResponseController(w).Flush() != nil)
}

// drop is net/http's way to end a request with no proper reply.
func drop() { panic(http.ErrAbortHandler) }

func dropIf(broken bool) {
	if broken {
		drop()
	}
}
