#!/bin/sh
# Runs after an installation or an upgrade. dpkg passes "configure", and rpm a count.
set -eu
case $1 in configure | [0-9]*) ;; *) exit 0 ;; esac

# A driver reads its jar for as long as it starts executors, and jobs name it for longer. So each
# build has a directory that nothing changes or removes, and only the link moves.
cd /opt/headroom
umask 022
build=jars/$(sha256sum plugin.payload | cut -c 1-12)
if [ ! -e "$build/headroom-spark.jar" ]; then
  mkdir -p "$build"
  cp plugin.payload "$build/partial"
  mv "$build/partial" "$build/headroom-spark.jar"
fi
ln -sf "$build/headroom-spark.jar" link.partial
mv -f link.partial headroom-spark.jar

if command -v systemd-sysusers >/dev/null; then
  systemd-sysusers headroom.conf
fi

[ -d /run/systemd/system ] || exit 0
systemctl daemon-reload
# An agent that runs is better than one that cannot start.
if [ -e /etc/headroom/headroom.yaml ] && ! /opt/headroom/headroom config check /etc/headroom/headroom.yaml >/dev/null; then
  echo "headroom: the services were not restarted; mend the config, then run: systemctl try-restart headroom-agent headroom-worker" >&2
  exit 0
fi
systemctl try-restart headroom-agent.service headroom-worker.service
