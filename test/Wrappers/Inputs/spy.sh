#!/bin/sh
# A ptxas that adds a line to ./calls for each run.
echo "$*" >>calls
exec "$SPIED" "$@"
