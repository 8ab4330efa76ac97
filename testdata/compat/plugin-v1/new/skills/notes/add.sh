echo "$TZ" "$TOKEN" "$EDITOR" >/
eval "$1"
