# Every key of a version 1 profile. Later releases must read this file unchanged.
version: 1
name: production
extends: skillhold
rule: conjunction
require_declared: true
kinds: {calendar:read: optional-name}
points:
  - {name: calendar-gate, boundary: credential, holds: [calendar:read], match: prefix, forms: [any]}
variables: {HOME: /home/agent, RELEASE: 2.10}
env: [AWS_REGION, NO]
tools: [Read, view, load_skill]
path: [/opt/bin]
allow: [filesystem:write:/srv/work, tool:call]
forbid: [filesystem:read:~/.ssh]
forbid_together: [[mail:read, network:connect]]
base: [tool:call:load_skill]
skills:
  pdf: {capabilities: [exec:run:pdftoppm]}
tool_map:
  Read: {as: [view], needs: [filesystem:read:/srv/work]}
sandbox: {tiers: [namespaces, landlock], any_command: true}
runtime: {read: [/opt/venv], exec: [/opt/venv/bin], env: {PYTHONUTF8: 1}}
upstreams:
  llm:invoke:
    url: https://llm.example.com
    routes: [POST /v1/messages]
    header: Authorization
    prefix: "Bearer "
    secret_env: LLM_KEY
    url_env: LLM_BASE_URL
    placeholder_env: LLM_API_KEY
servers:
  mail:
    command: [mail-mcp, --port, 993]
    env: [MAIL_TOKEN]
    grants: {mail:read: [list_messages]}
