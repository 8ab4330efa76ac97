package dialect

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachToolIsListedOnceAndSaysWhatItsRoleNeeds(t *testing.T) {
	for _, agent := range All {
		t.Run(agent.Name, func(t *testing.T) {
			for _, tool := range agent.Tools {
				first, _ := agent.Tool(tool.Name)
				assert.Equal(t, tool, first)
				if tool.Role != Opaque {
					assert.Equal(t, tool.Role == Checkable, len(tool.Reaches) > 0, tool.Name)
				}
				for _, reach := range tool.Reaches {
					assert.Equal(t, reach.Field == "", reach.Form == Unnamed, tool.Name)
					assert.False(t, tool.Role == Checkable && reach.Field == "", tool.Name)
				}
			}
		})
	}
}
