#!/bin/sh
# Runs a command with a fresh PostgreSQL on loopback, whose URL is in TEST_POSTGRES_URL.
# Usage: with-postgres.sh BIN_DIR COMMAND...
set -eu
bin=$(cd "$1" && pwd -P)
shift
dir=$(mktemp -d)

# PostgreSQL refuses to run as root. Another user keeps just the right to read root's cache, where it is installed.
as_owner() { "$@"; }
if [ "$(id -u)" = 0 ]; then
	chown nobody "$dir"
	as_owner() {
		setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups --securebits +no_setuid_fixup \
			--inh-caps +dac_read_search --ambient-caps +dac_read_search "$@"
	}
fi
trap 'as_owner "$bin/pg_ctl" -D "$dir/data" -m immediate stop >/dev/null 2>&1 || true; rm -rf "$dir"' EXIT

(cd "$dir" && as_owner "$bin/initdb" -D data -U berth -A trust --no-sync -E UTF8 --locale C >/dev/null)
port=$((20000 + $$ % 10000))
(cd "$dir" && as_owner "$bin/pg_ctl" -D data -l log -w start \
	-o "-c listen_addresses=127.0.0.1 -c port=$port -c unix_socket_directories= -c fsync=off -c max_connections=500" >/dev/null) ||
	{ cat "$dir/log" >&2; exit 1; }
TEST_POSTGRES_URL="postgres://berth@127.0.0.1:$port/postgres?sslmode=disable" "$@"
