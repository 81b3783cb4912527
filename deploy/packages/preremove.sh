#!/bin/sh
# Runs before a removal, for which dpkg passes "remove" and rpm 0. An upgrade retires nothing.
set -eu
case $1 in remove | 0) ;; *) exit 0 ;; esac

retire() (
  set -a +u
  # shellcheck source=/dev/null
  [ ! -e /etc/headroom/headroom.env ] || . /etc/headroom/headroom.env
  /opt/headroom/headroom agent retire --timeout "${HEADROOM_RETIRE_TIMEOUT:-10m}"
)

# A failure stops the removal, and leaves the agent guarding.
if [ "${HEADROOM_RETIRE:-yes}" != no ] && ! retire; then
  echo "headroom: not removed, since the node is not retired. Try again, with HEADROOM_RETIRE_TIMEOUT=1h to wait longer," >&2
  echo "headroom: or with HEADROOM_RETIRE=no to remove the guard whatever the node holds." >&2
  exit 1
fi

if [ -d /run/systemd/system ]; then
  systemctl disable --now headroom-agent.service headroom-worker.service
fi
