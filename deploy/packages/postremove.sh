#!/bin/sh
# Runs after a removal. The jars and the audit logs stay, even after a purge.
set -eu
case $1 in remove | 0) ;; *) exit 0 ;; esac

rm -f /var/lib/headroom/retire # or a later installation would retire at once
echo "headroom: /opt/headroom/headroom-spark.jar and /opt/headroom/jars stay; delete them once no job names them."
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
fi
