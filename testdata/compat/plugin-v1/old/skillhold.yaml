version: 1
extends: skillhold
exclude: [vendor]
