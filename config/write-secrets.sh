#!/bin/sh
# Writes the Compose stack's secrets to secrets/. One that is there already is never changed.
set -eu

# The folder keeps other users out. The files are readable, since each container reads the ones
# mounted in it as a user of its own.
umask 022
mkdir -p secrets
chmod 700 secrets
cd secrets

random() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; }

[ -s postgres_password ] || random >postgres_password
[ -s grafana_password ] || random >grafana_password
[ -s monitor.env ] || printf 'PGPASSWORD=%s\nFLARE_MONITOR_API_TOKEN=%s\n' \
  "$(cat postgres_password)" "$(random)" >monitor.env
# Yours to fill in, for the receiver that you choose.
touch smtp_password slack_url
