package modelcall

import (
	"bytes"
	"io"
	"mime/multipart"
)

const (
	maxParts      = 1000
	maxFieldBytes = 8 << 10
)

var errNotForm = &AmbiguousError{"it is not a plain multipart form"}

// ReadForm is [Read] for an upload, such as audio to transcribe. Of its fields only the model is a use.
func ReadForm(body []byte, boundary string, check func(Use) error) error {
	form := multipart.NewReader(bytes.NewReader(body), boundary)
	for range maxParts {
		part, err := form.NextRawPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form that is cut short
			return nil
		}
		if err != nil || part.FormName() == "" || len(part.Header["Content-Disposition"]) > 1 {
			return errNotForm
		}
		name := loosely(nil, []byte(part.FormName()))
		if bytes.Contains(name, []byte("url")) {
			return &AmbiguousError{"a form gives an address; send it as JSON"}
		}
		if string(name) != "model" {
			continue
		}
		model, err := io.ReadAll(io.LimitReader(part, maxFieldBytes))
		if err != nil {
			return errNotForm
		}
		if err := check(Use{Kind: Model, Value: string(model)}); err != nil {
			return err
		}
	}
	return errNotForm
}
