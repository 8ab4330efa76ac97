version: 1
extends: skillhold
require_declared: true
variables: {PROJECT_DIR: /srv/project}
base: [tool:call:load_skill]
forbid_together: [[mail:read, network:connect]]
