#!/bin/sh
# Takes a private cluster through its life on the sandbox, over HTTP. Usage: demo.sh BERTH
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
berth apply -f "$examples/aws-private.yaml"
[ "$(count aws:ec2/vpc:Vpc)" = 1 ]
berth get prod-1
berth outputs prod-1 -o yaml

say "Change a tag: every resource is updated in place"
echo 'spec: {tags: {team: checkout}}' | berth patch prod-1 -f - | tail -n 4

say "Change the platform's tags: a rollout takes them to every cluster"
echo 'tags: {environment: demo}' | berth tags -f -

say "A change that would destroy something is refused"
if echo 'spec: {endpointAccess: Public}' | berth patch prod-1 -f -; then exit 1; fi

say "Tear it down"
berth delete prod-1 | tail -n 4
berth sandbox ls
[ "$("$binary" sandbox ls)" = "[]" ]
say "Nothing is left in the sandbox."
