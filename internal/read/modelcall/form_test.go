package modelcall

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFormIsReadInOneWayOrRefused(t *testing.T) {
	part := func(disposition, content string) string {
		return "--b\r\nContent-Disposition: form-data; " + disposition + "\r\n\r\n" + content + "\r\n"
	}
	const end = "--b--\r\n"
	model, large := part(`name="model"`, "m"), part(`name="model"`, "large")
	for _, c := range []struct{ name, body, why string }{
		{name: "as curl sends it", body: model + part(`name="file"; filename="a; b=1.mp3"`, "ID3") + part(`name="prompt"`, "p") + end},
		{name: "as .NET sends it", body: part("name=model", "m") + part("name=file; filename=a.mp3; filename*=utf-8''a.mp3", "ID3") + end},
		{name: "lists and members", body: model + part(`name="image[]"`, "") + part(`name="chunking_strategy[type]"`, "auto") + "--b--"},
		{"JSON before it", `{"model":"large"}` + "\r\n" + model + end, "plain multipart"},
		{"a part after its end", model + end + large + end, "plain multipart"},
		{"a part behind a bare line feed", model + part(`name="prompt"`, "p\n"+large) + end, "plain multipart"},
		{"two names", model + part(`name="model"; name*=utf-8''prompt`, "large") + end, "plain multipart"},
		{"an escape in a name", model + part(`name="mod%65l"`, "large") + end, "plain multipart"},
		{"a list of models", model + part(`name="model[]"`, "large") + end, "send it as JSON"},
		{"tools", model + part(`name="tools[0][type]"`, "web_search") + end, "send it as JSON"},
		{"an address", model + part(`name="image[url]"`, "U") + end, "send it as JSON"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var models []string
			err := ReadForm([]byte(c.body), "b", func(u Use) error { models = append(models, u.Value); return nil })
			if c.why != "" {
				assert.ErrorContains(t, err, c.why)
				return
			}
			assert.NoError(t, err)
			assert.Equal(t, "m", strings.Join(models, " "))
		})
	}
}

func TestWhatIsPastALimitIsRefused(t *testing.T) {
	allow := func(Use) error { return nil }
	form := func(model string, parts int) []byte {
		return []byte(strings.Repeat("--b\r\nContent-Disposition: form-data; name=model\r\n\r\n"+model+"\r\n", parts) + "--b--\r\n")
	}
	long := strings.Repeat("m", maxModelBytes)
	require.NoError(t, ReadForm(form(long, 1), "b", allow))
	require.ErrorContains(t, ReadForm(form(long+"m", 1), "b", allow), "over 8 KiB")
	require.NoError(t, ReadForm(form("m", maxParts-1), "b", allow))
	require.ErrorContains(t, ReadForm(form("m", maxParts), "b", allow), "1000 parts")
	require.ErrorContains(t, Read([]byte(`{"allowed_domains": [`+strings.Repeat(`"a",`, maxDomains)+`"a"]}`), allow), "over 1000 domains")
}
