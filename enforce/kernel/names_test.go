package kernel

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEndlessStartsKeepBoundedState(t *testing.T) {
	const tasks, rounds = 4, 3000
	supervisor, err := Boot(Config{Tasks: tasks})
	require.NoError(t, err)
	run := func(name string) *Task {
		task, err := supervisor.Start(name)
		require.NoError(t, err)
		return task
	}
	run("resident").Exit()
	run("resident")
	for i := range rounds {
		run("regular").Exit()
		run("once-" + strconv.Itoa(i)).Exit()
	}
	run("regular")
	run("once-" + strconv.Itoa(rounds-1000))

	assert.Len(t, supervisor.task.k.names, tasks+maxRetiredNames)
	rows, err := supervisor.Task().Tasks()
	require.NoError(t, err)
	assert.EqualValues(t, 1, rows[1].Restarts, "an old name that is still in the table")
	assert.EqualValues(t, rounds, rows[2].Restarts, "a name in regular use")
	assert.EqualValues(t, 1, rows[3].Restarts, "a recent name")
}
