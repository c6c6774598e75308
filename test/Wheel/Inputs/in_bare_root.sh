#!/usr/bin/env bash
# in_bare_root.sh ROOT COMMAND...: runs COMMAND with nothing but ROOT, and no network.
set -euo pipefail
mkdir -p "$1"/{dev,proc,tmp}
# shellcheck disable=SC2016
exec unshare --map-root-user --mount --net sh -ec '
  mount --rbind /dev "$0/dev"
  mount --rbind /proc "$0/proc"
  exec env -i PATH=/venv/bin:/bin HOME=/tmp "$(command -v unshare)" --root="$0" "$@"' "$@"
