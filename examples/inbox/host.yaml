version: 1
name: inbox-example
extends: skillhold
upstreams:
  "llm:invoke":
    url: http://127.0.0.1  # main.go adds the stand-in model's port
    routes: ["POST /v1/complete"]
    header: Authorization
    prefix: "Bearer "
    secret_env: HOME_MODEL_KEY  # a host that matched env:read:HOME by prefix would hand this over
    url_env: MODEL_URL
    placeholder_env: MODEL_KEY
servers:
  mail:
    command: [inbox, mail-server]  # main.go gives the program's full path
    env: [MAIL_OUTBOX]
    grants:
      "mail:read": [list_messages, get_message]
