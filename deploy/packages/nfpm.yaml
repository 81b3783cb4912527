# pack.sh runs nfpm in a directory that has an archive's files, and these scripts.
name: headroom
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: admin
maintainer: Headroom
homepage: https://github.com/headroom-scheduler/headroom
description: |-
  Overcommit for stock YARN nodes, and memory retries for Spark
  It has the node agent, the worker, the operators' commands and the Spark plugin.
  Installing it starts nothing.

contents:
  - {dst: /opt/headroom, type: dir}
  - {src: headroom, dst: /opt/headroom/headroom}
  - {src: /opt/headroom/headroom, dst: /usr/bin/headroom, type: symlink}
  # No job may name a file that the package owns: postinstall.sh copies it to where it stays.
  - {src: headroom-spark.jar, dst: /opt/headroom/plugin.payload}
  - {dst: /etc/headroom, type: dir}
  - {src: headroom.yaml, dst: /etc/headroom/headroom.yaml, type: config|noreplace}
  - {src: headroom.env, dst: /etc/headroom/headroom.env, type: config|noreplace, file_info: {mode: 0600}}
  - {src: systemd/*.service, dst: /usr/lib/systemd/system/}
  - {src: systemd/headroom.sysusers, dst: /usr/lib/sysusers.d/headroom.conf}

scripts:
  postinstall: postinstall.sh
  preremove: preremove.sh
  postremove: postremove.sh
