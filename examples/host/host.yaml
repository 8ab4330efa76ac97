version: 1
name: example
extends: skillhold

# Every conversation may load skills.
base: [tool:call:load_skill]

# What skills call the file tools, what this host calls them, and what they reach.
tool_map:
  Read: {as: [read_file], needs: ["filesystem:read:${PROJECT_DIR}"]}
  Write: {as: [write_file], needs: ["filesystem:write:${PROJECT_DIR}/out"]}

# This skill declares nothing, so the operator says what it needs.
skills:
  house-style: {capabilities: ["filesystem:read:${PROJECT_DIR}/docs"]}

# No conversation has both the project's files and a way to send them out.
forbid_together: [[filesystem:read, network:connect]]
