# The host of the incident. It does filter the environment, but by prefix.
version: 1
name: prefix-host
extends: reference
points:
  - name: env-filter
    boundary: syscall
    holds: [env:read]
    match: prefix
