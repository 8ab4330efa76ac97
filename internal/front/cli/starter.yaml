# What your agent host can enforce, and what it is willing to grant.
# "skillhold check" reads this file from the working directory, and
# "skillhold schema profile" prints a schema of every key for your editor.
version: 1

# Start from the enforcement points that skillhold ships. With "workspace" here,
# a skill that declares nothing may also run any command and change the project.
extends: skillhold

# strict refuses a capability unless the host can both resolve and enforce it.
rule: strict

# Whether to refuse a skill that says nothing about what it needs.
require_declared: false

# Whether a refused command, agent, hook or server fails a check (refuse) or not (warn).
components: refuse

# Paths to leave out, as in .gitignore.
#exclude:
#  - vendor/

# A bare "Bash" asks for any command, and is refused without this. With it, such a
# skill may run any program, but only in the sandbox, which still holds it to the
# files, variables and hosts that it is granted.
#sandbox:
#  any_command: true

# Never granted, whatever a skill declares.
#forbid:
#  - filesystem:read:~/.ssh
#  - env:read:AWS_*

# Cut out of every grant, without refusing any skill.
#hide:
#  - ${PROJECT_DIR}/**/.env
#read_only:
#  - ${PROJECT_DIR}/.git/hooks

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
