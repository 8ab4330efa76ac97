// Command bare is the floor for start-up time: it only imports the two libraries
// that skillhold cannot start without.
package main

import (
	_ "github.com/santhosh-tekuri/jsonschema/v5"
	_ "github.com/spf13/afero"
)

func main() {}
