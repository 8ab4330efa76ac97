version: 1
name: example
extends: workspace

# Every skill must say what it needs. This one does not, so the operator says it.
require_declared: true
skills:
  house-style: {capabilities: ["filesystem:read:${PROJECT_DIR}/docs"]}

# No conversation has both the project's files and a way to send them out.
forbid_together: [[filesystem:read, network:connect]]
