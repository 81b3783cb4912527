#!/bin/sh
# Prints the checkout's version: its tag, or else one that sorts after the last tag and each earlier commit.
set -eu
commit=$(git rev-parse --short HEAD)
if tag=$(git describe --tags --abbrev=0 --match 'v[0-9]*' 2>/dev/null); then
  since=$(git rev-list --count "$tag..HEAD")
else
  tag=v0.0.0 since=$(git rev-list --count HEAD)
fi
if [ "$since" = 0 ]; then echo "$tag"; else echo "$tag+$since.g$commit"; fi
