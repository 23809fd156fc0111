#!/bin/sh
# Works out what the new index saves, and draws it into the folder $1.
set -eu
mkdir -p "$1"

{
  read -r header
  echo "benchmark,before_ms,after_ms,runs,saved_ms"
  while IFS=, read -r name before after rest; do
    saved=$((before - after))
    echo "$name,$before,$after,1,$saved"
  done
} <bench.csv >"$1/savings.csv"

"$AGENT_BIN" demo-render "$1/savings.csv" "$1"
ls "$1"
