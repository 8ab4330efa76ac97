version: 1
extends: skillhold
exclude: [vendor]
forbid: [env:read:EDITOR]
