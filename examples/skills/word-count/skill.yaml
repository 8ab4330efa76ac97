name: word-count
description: Counts the words of standard input.
entrypoint: count.sh
capabilities:
  - exec:run:wc
  - capability: env:read:LC_ALL
    optional: true
    reason: the locale decides what a word is
