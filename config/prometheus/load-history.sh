#!/bin/sh
# Loads the past into Prometheus, which may be running:
#   flare-monitor export openmetrics | sh load-history.sh PROMETHEUS_DATA_FOLDER
set -eu
data=${1:?give the data folder of Prometheus}

# Blocks are built aside and moved in whole, so that input cut short leaves nothing behind.
work=$(mktemp -d "$data/history.XXXXXX")
trap 'rm -rf "$work"' EXIT
mkdir "$work/blocks"
cat >"$work/history.txt"
# Without long blocks, promtool reads the whole file again for every two hours in it.
TMPDIR=$work promtool tsdb create-blocks-from openmetrics --quiet --max-block-duration=8760h \
  "$work/history.txt" "$work/blocks"
if [ -z "$(ls "$work/blocks")" ]; then
  echo "There is no history to load yet." >&2
  exit 1
fi
mv "$work"/blocks/* "$data"
echo "Loaded. Prometheus shows it within a minute." >&2
