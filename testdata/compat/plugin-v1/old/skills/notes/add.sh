echo "$TZ"
