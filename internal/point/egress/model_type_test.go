package egress

import (
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAServiceIsToldTheTypeUnderWhichABodyWasRead(t *testing.T) {
	for _, header := range []string{"Accept: */*", "Connection: Content-Type", "Content_Type: application/x-www-form-urlencoded"} {
		t.Run(header, func(t *testing.T) {
			s := newSite(t, httptest.NewServer, echo)
			held := start(t, newUpstream(t, UpstreamConfig{Capability: "llm:invoke", URL: s.URL, Routes: []string{"POST /v1/messages"}}))
			postTo(t, held, "/v1/messages", `{"system":"&model=large&"}`, header)
			require.Len(t, s.requests(), 1)
			var types []string
			for name, values := range s.requests()[0].Header {
				if fold(name) == "Content-Type" {
					types = append(types, values...)
				}
			}
			assert.Equal(t, []string{"application/json"}, types)
		})
	}
}
