package egress

import (
	"context"
	"net/http"
	"time"
)

// outlastHalfClose keeps a request alive for a client that has closed only its
// sending side. net/http takes that for a client that has gone. One that really
// has must still end its request, or a model would go on writing for nobody.
func outlastHalfClose(serving context.Context, h http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			h.ServeHTTP(w, r) // a tunnel passes a half-close on
			return
		}
		c := r.Context().Value(connKey{}).(*conn)
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		defer context.AfterFunc(r.Context(), func() {
			defer cancel()
			for pause := 10 * time.Millisecond; c.stillReads(); pause = min(2*pause, time.Second) {
				select {
				case <-ctx.Done():
					return
				case <-serving.Done():
					return
				case <-time.After(pause):
				}
			}
		})()
		h.ServeHTTP(w, r.WithContext(ctx))
	})
}
