version: 1
extends: workspace
lock: approved.lock
grant_lifetime: conversation
components: refuse
exclude: [vendor]
undeclared: [env:read:TZ]
hide: ["${PROJECT_DIR}/secrets"]
read_only: ["${PROJECT_DIR}/Makefile"]
limits: {memory: 256MiB, processes: 64, cpu: 30s, file_size: 1MiB, tmp: 1024}
sandbox: {git_identity: true}
upstreams:
  "llm:invoke":
    url: https://llm.example.com
    routes: ["POST /v1/messages"]
    api: anthropic
    models: ["small-*"]
    hosted_tools: ["web_search_*"]
proxy: {url: "http://proxy.example.com:3128", secret_env: PROXY_LOGIN, direct: [.example.com]}
