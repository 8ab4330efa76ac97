- id: skillhold
  name: skillhold
  description: Check the agent skills and plugin components that the changed files belong to.
  entry: skillhold hook
  language: golang
  # If you set args, end them with -- too: it keeps a file's name from being read as a flag.
  args: [--]
  # A link may bring a skill in, and pre-commit leaves links out by default.
  types: []
  types_or: [file, symlink]
  require_serial: true
  minimum_pre_commit_version: 3.0.0
