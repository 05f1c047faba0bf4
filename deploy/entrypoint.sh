#!/bin/sh
# Runs a control peer. With an empty volume, it first waits for the file $TEND_TICKET. That holds a
# join token or, for a cluster's first peer, "init" and today's date. So a ticket that was left
# behind does not have a lost volume found a second cluster.
set -eu
: "${TEND_NAME:=$(uname -n)}" "${TEND_TICKET:=/run/tend/ticket}"

if [ ! -e "$TEND_DATA_DIR/node.json" ]; then
  : "${TEND_ADDRESS:?must say where other nodes reach this peer}"
  trap 'exit 0' TERM INT
  waited=0
  until [ -s "$TEND_TICKET" ]; do
    [ "$waited" -gt 0 ] || echo "Waiting for a join token, or for init and the date, in $TEND_TICKET" >&2
    [ "$((waited += 1))" -le 3600 ] || exit 1
    sleep 1
  done

  set -- --name "$TEND_NAME" --address "$TEND_ADDRESS" --listen 0.0.0.0
  today=$(date -u +%F)
  case $(tr -d '[:space:]' < "$TEND_TICKET") in
    "init$today") tend init --no-config "$@" ;;
    init*)
      echo "To found a new cluster, write \"init $today\" to $TEND_TICKET. To join one, write a join token." >&2
      exit 1
      ;;
    *) tend join - "$@" < "$TEND_TICKET" ;;
  esac
fi
exec tend daemon
