#!/bin/sh
# install-packages.sh GROUP...: installs what is missing of these groups of debian-packages.txt.
set -eu

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. Weir needs: cmake/debian-packages.txt" >&2
  exit 0
fi

missing=""
for group in "$@"; do
  for package in $(sed -n "s/^$group://p" "$(dirname "$0")/debian-packages.txt"); do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing="$missing $package"
  done
done
[ -n "$missing" ] || exit 0

echo "Installing Debian packages:$missing"
as_root=""
if [ "$(id -u)" -ne 0 ]; then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo. As root, run: apt-get update && apt-get install$missing" >&2
    exit 1
  fi
  as_root=sudo
fi

# A new machine has no package lists, and an old one's name versions that are gone. One broken
# source among several is no reason to stop.
$as_root apt-get update -q || true
# shellcheck disable=SC2086  # One word per package.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends $missing
