#!/bin/sh
# Takes a small fleet through its life on the sandbox, over HTTP. Usage: demo.sh BERTH
set -eu
binary=$1
examples=$(dirname "$0")
BERTH_DATA_DIR=$(mktemp -d)
export BERTH_DATA_DIR
unset BERTH_TOKEN BERTH_ADMIN_TOKEN BERTH_DATABASE BERTH_STATE BERTH_SECRETS_PROVIDER
log=$BERTH_DATA_DIR/server.log
server=
trap '[ -z "$server" ] || { kill "$server" && wait "$server"; } || true; rm -rf "$BERTH_DATA_DIR"' EXIT
trap 'exit 130' INT TERM

say() { printf '\n== %s\n' "$*"; }
berth() {
	printf '$ berth %s\n' "$*"
	"$binary" "$@"
}
# briefly leaves out a command's lines for single resources.
briefly() {
	"$@" >"$BERTH_DATA_DIR/output" || { cat "$BERTH_DATA_DIR/output"; exit 1; }
	grep -v '^[0-9:]*   ' "$BERTH_DATA_DIR/output"
}
start() {
	: >"$log"
	"$binary" serve --sandbox --listen 127.0.0.1:0 --lease 5s 2>>"$log" &
	server=$!
	until BERTH_SERVER=$(sed -n 's/.*msg=serving.* url=\([^ ]*\).*/\1/p' "$log") && [ -n "$BERTH_SERVER" ]; do
		kill -0 "$server" 2>/dev/null || { cat "$log" >&2; exit 1; }
		sleep 0.1
	done
	export BERTH_SERVER
}
count() { "$binary" sandbox ls | grep -c "\"type\": \"$1\"" || true; }

say "Start a server on the sandbox: the real Pulumi engine over a simulated AWS"
start
echo "serving at $BERTH_SERVER"

say "Ask for a private cluster, and kill the server while the VPC is being created"
berth sandbox fault add --op create --type aws:ec2/vpc:Vpc --hang --times 1
berth apply -f "$examples/aws-private.yaml" --no-wait
tries=0
until [ "$(count aws:ec2/vpc:Vpc)" = 1 ]; do
	[ $((tries += 1)) -lt 600 ] || { cat "$log" >&2; exit 1; }
	sleep 0.2
done
kill -9 "$server"
wait "$server" 2>/dev/null || true
echo "killed: the VPC exists, and Pulumi's state does not know of it"

say "Start it again: it adopts the VPC and goes on by itself"
start
briefly berth apply -f "$examples/aws-private.yaml"
[ "$(count aws:ec2/vpc:Vpc)" = 1 ]
berth get prod-1

say "Plan a directory: one changed cluster and one new, in one summary"
fleet=$BERTH_DATA_DIR/clusters
mkdir "$fleet"
sed 's/team: payments/team: checkout/' "$examples/aws-private.yaml" >"$fleet/prod-1.yaml"
cat >"$fleet/prod-2.yaml" <<EOF
name: prod-2
labels: {env: prod}
spec:
  aws: {region: us-east-1, account: "123456789012"}
  network: {cidr: 10.2.0.0/16, zones: [us-east-1a]}
EOF
berth plan -f "$fleet" --out "$BERTH_DATA_DIR/plan"
berth apply --plan "$BERTH_DATA_DIR/plan"

say "Add one role to every cluster: a rollout takes it there in waves"
echo 'spec: {identity: {roles: [{name: agent, services: [ec2.amazonaws.com]}]}}' |
	berth rollouts start -l env=prod -f - --message "Add the agent's role"
berth history prod-1

say "A change that would destroy something is refused"
if echo 'spec: {network: {egress: None}}' | berth patch prod-2 -f -; then exit 1; fi

say "Tear it down"
briefly berth delete prod-1
briefly berth delete prod-2
berth sandbox ls
[ "$("$binary" sandbox ls)" = "[]" ]
say "Nothing is left in the sandbox."
