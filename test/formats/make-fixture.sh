#!/bin/sh
# Writes what the built tend stores into fixtures/NAME.tar.gz, for every later tend to open. Run it
# when a format changes, and never again for a name that is there: test/formats/make-fixture.sh 2
set -eu
here=$(cd "$(dirname "$0")" && pwd)
[ "${2:-}" = inside ] || exec unshare --map-root-user --mount --net --uts "$0" "$1" inside
[ ! -e "$here/fixtures/$1.tar.gz" ]
ip link set lo up
hostname fixture
mount -t tmpfs tmpfs /mnt
cd /mnt
export TEND_CONFIG=/mnt/config.yaml
program="$here/../../dist/tend.cjs"
tend() { node "$program" "$@"; }

mkdir -p site/files host
echo "before tend" > host/motd
echo "a file that travels" > site/files/payload
cat > site/book.yaml <<'END'
apiVersion: v1alpha
kind: TaskBook
metadata: {name: kept}
spec:
  target: {all: true}
  vars: {out: /mnt/host}
  steps:
    - file: {path: "{{ out }}/motd", content: "{{ version }} {{ secrets.db.password }}\n"}
    - file: {path: "{{ out }}/payload", source: payload}
---
{apiVersion: v1alpha, kind: Variable, metadata: {name: exact}, spec: {values: {version: 1.10}}}
---
{apiVersion: v1alpha, kind: Secret, metadata: {name: db}, spec: {target: {all: true}, values: {password: s3cret}}}
END
tend apply --local --state-dir local -f site -o json > local.json

tend init --store embedded --data-dir node --name n1 --address 127.0.0.1
node "$program" daemon --data-dir node > /dev/null &
tend user rescue spare.yaml --data-dir node
tend apply -f - <<'END'
{apiVersion: v1alpha, kind: Config, metadata: {name: default}, spec: {runs: {maxAge: 36500d}, audit: {maxAge: 36500d}}}
---
{apiVersion: v1alpha, kind: Trigger, metadata: {name: react}, spec: {event: poke, target: {all: true}, steps: [{log: poked}]}}
---
{apiVersion: v1alpha, kind: CronJob, metadata: {name: job}, spec: {schedule: "@yearly", target: {all: true}, steps: [{log: due}]}}
END
tend apply -f site -o json > cluster.json
tend apply --no-wait -f - <<'END'
{apiVersion: v1alpha, kind: Network, metadata: {name: apps}, spec: {target: {all: true}, cidr: 10.42.0.0/16, serviceCidr: 10.30.0.0/16}}
END
tend secret rekey
tend user add on-call --role viewer -n default
tend backup tend.backup
kill $! && wait

mkdir -p "$here/fixtures"
tar -czf "$here/fixtures/$1.tar.gz" --sparse host local local.json node cluster.json tend.backup
