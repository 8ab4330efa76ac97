package modelcall

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"strings"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

const (
	maxParts      = 1000
	maxModelBytes = 8 << 10
)

var errNotForm = &AmbiguousError{"it is not a plain multipart form"}

// Parsers agree on a part's name only if it is plain, comes first, and nothing later looks like another.
var (
	plainDisposition = lazy.Regexp(`^form-data; ?name=("[\w.\[\]-]+"|[\w.-]+)(; ?filename\*?=("[^"]*"|[^\s;"]+))*$`)
	nameParameter    = lazy.Regexp(`(?i);\s*name\s*[*=]`)
)

// ReadForm is [Read] for an upload, such as audio to transcribe. Of its fields only the
// model is a use. Those that could lead to another use are refused.
func ReadForm(body []byte, boundary string, check func(Use) error) error {
	// A service that takes no notice of the type could read what comes before the first part as JSON.
	delimiter := []byte("--" + boundary)
	if !bytes.HasPrefix(body, delimiter) {
		return errNotForm
	}
	form := multipart.NewReader(bytes.NewReader(body), boundary)
	for parts := range maxParts {
		part, err := form.NextRawPart()
		// A delimiter that this reader has passed over could begin a part for another.
		if err == io.EOF && bytes.Count(body, delimiter) == parts+1 { // a wrapped EOF is a form that is cut short
			return nil
		}
		if err != nil || !isPlain(part.Header["Content-Disposition"]) {
			return errNotForm
		}
		if err := readField(part, check); err != nil {
			return err
		}
	}
	return &AmbiguousError{fmt.Sprintf("it has %d parts or more", maxParts)}
}

func isPlain(dispositions []string) bool {
	return len(dispositions) == 1 && plainDisposition().MatchString(dispositions[0]) && len(nameParameter().FindAllString(dispositions[0], 2)) == 1
}

func readField(part *multipart.Part, check func(Use) error) error {
	name := string(loosely(nil, []byte(part.FormName())))
	stem, _, _ := strings.Cut(name, "[") // as in tools[0][type]
	_, matters := significant[stem]
	switch {
	case name == "":
		return errNotForm
	case name == "model":
		model, err := io.ReadAll(io.LimitReader(part, maxModelBytes+1))
		if err != nil {
			return errNotForm
		}
		if len(model) > maxModelBytes {
			return &AmbiguousError{fmt.Sprintf("the model's name is over %d KiB long", maxModelBytes>>10)}
		}
		return check(Use{Kind: Model, Value: string(model)})
	case strings.Contains(name, "url") || (matters && name != "prompt" && name != "type"):
		return &AmbiguousError{"a form gives an address, a tool or the like; send it as JSON"}
	}
	return nil
}
