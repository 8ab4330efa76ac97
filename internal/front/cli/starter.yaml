# What your agent host can enforce, and what it is willing to grant.
# "skillhold check" reads this file from the working directory, and
# "skillhold schema profile" prints a schema of every key for your editor.
version: 1

# Start from the enforcement points that skillhold ships.
extends: skillhold

# strict refuses a capability unless the host can both resolve and enforce it.
rule: strict

# Whether to refuse a skill that says nothing about what it needs.
require_declared: false

# Never granted, whatever a skill declares.
#forbid:
#  - filesystem:read:~/.ssh
#  - env:read:AWS_*

# Kinds that no skill may hold together: private data, and a way out.
#forbid_together:
#  - [mail:read, network:connect]

# A ceiling: with this key, whatever lies inside no entry is refused.
#allow:
#  - filesystem:write:${PROJECT_DIR}
#  - network:connect:api.example.com
#  - shell:run:git *
#  - tool:call

# The values of $NAME and ~ in selectors.
#variables:
#  HOME: /home/agent
#  PROJECT_DIR: /srv/project

# Your host's own enforcement points. skillhold takes your word for them.
#points:
#  - name: hook-sandbox
#    boundary: syscall
#    holds: [hook:run]

# More for one skill, without editing its folder.
#skills:
#  pdf:
#    capabilities: ["filesystem:write:${PROJECT_DIR}/out"]
