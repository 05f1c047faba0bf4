#!/bin/sh
# Runs a control peer. With an empty volume, it first waits for the file $TEND_TICKET, which holds
# a join token, or the word "init" for a cluster's first peer. So a lost volume never founds a second.
set -eu
: "${TEND_NAME:=$(uname -n)}" "${TEND_TICKET:=/run/tend/ticket}"

if [ ! -e "$TEND_DATA_DIR/node.json" ]; then
  : "${TEND_ADDRESS:?must say where other nodes reach this peer}"
  trap 'exit 0' TERM INT
  waited=0
  until [ -s "$TEND_TICKET" ]; do
    [ "$waited" -gt 0 ] || echo "Waiting for a join token, or the word init, in $TEND_TICKET" >&2
    [ "$((waited += 1))" -le 3600 ] || exit 1
    sleep 1
  done

  set -- --name "$TEND_NAME" --address "$TEND_ADDRESS" --listen 0.0.0.0
  if [ "$(tr -d '[:space:]' < "$TEND_TICKET")" = init ]; then
    tend init --no-config "$@"
  else
    tend join - "$@" < "$TEND_TICKET"
  fi
fi
exec tend daemon
