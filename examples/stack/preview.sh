#!/bin/sh
# Previews the example config with the plain pulumi CLI, on the sandbox and with no server. Run it from the
# repository's top, after make build. Usage: preview.sh [ARGUMENTS OF PULUMI PREVIEW]
set -eu
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
unset BERTH_DATABASE BERTH_STATE
exports=$(bin/berth env --sandbox --data-dir "$dir")
eval "$exports"
cp Pulumi.yaml examples/stack/Pulumi.example.yaml "$dir"
ln -s "$PWD/bin" "$dir/bin"
cd "$dir"
pulumi stack init example
pulumi preview "$@"
