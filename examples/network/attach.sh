#!/bin/sh
# Run as root on a node: attach.sh CONTAINER SERVICE NUMBER
set -eu
exec curl --silent --show-error --fail-with-body --unix-socket /run/tend-network/api.sock \
  --data "{\"containerId\": \"$1\", \"appName\": \"$2\", \"instanceNumber\": $3}" \
  http://localhost/docker/deploy
