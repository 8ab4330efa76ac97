package kernel_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/skillhold/skillhold/enforce/kernel"
)

func Example() {
	supervisor, err := kernel.Boot(kernel.Config{Services: kernel.StandardServices()})
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range []string{"observe", "observe-x"} {
		task, err := supervisor.Start(name)
		if err != nil {
			log.Fatal(err)
		}
		rows, err := task.Tasks()
		fmt.Printf("%s: %d rows, denied: %t\n", name, len(rows), errors.Is(err, kernel.ErrCapNotHeld))
	}
	// Output:
	// observe: 2 rows, denied: false
	// observe-x: 0 rows, denied: true
}
