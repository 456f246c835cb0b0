#!/bin/sh
# Installs the programs that the linters, the console's tests, the emulated rig and the tests with OpenTofu need into the user's
# cache, each under its version, and prints the directory. Usage: install.sh lint|console|rig|tofu
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/berth
mkdir -p "$cache"

# once DIR COMMAND... runs a command unless an earlier run of it filled DIR.
once() {
	dir=$1
	shift
	[ -e "$dir/.complete" ] && return
	echo "Installing $dir" >&2
	rm -rf "$dir"
	"$@" >&2
	touch "$dir/.complete"
}

# build NAME MODULE PACKAGE builds a program in the module of that name, and prints its path.
build() {
	out=$cache/$1-$(cat "$here/$2"/* | cksum | cut -d' ' -f1)
	once "$out" go build -C "$here/$2" -buildvcs=false -ldflags '-s -w' -o "$out/$1" "$3"
	echo "$out/$1"
}

# conda PACKAGE... makes an environment, and prints its path.
conda() {
	command -v micromamba >/dev/null || { echo "The emulated rig needs micromamba on PATH." >&2; exit 1; }
	out=$cache/conda-$(echo "$*" | cksum | cut -d' ' -f1)
	once "$out" micromamba create --yes --quiet --prefix "$out" --override-channels --channel conda-forge "$@"
	echo "$out"
}

# npm_packages FROM TO installs the packages that are locked in one directory into another.
npm_packages() {
	command -v npm >/dev/null || { echo "The console's checks need Node.js and npm on PATH." >&2; exit 1; }
	mkdir -p "$2"
	cp "$1"/package*.json "$2"
	npm ci --prefix "$2" --ignore-scripts --no-audit --no-fund
}

case ${1:-} in
lint)
	version=v2.15.0
	out=$cache/golangci-lint-$version
	once "$out" env GOBIN="$out" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$version"
	echo "$out"
	;;
rig)
	aws=$(conda terraform-provider-aws=5.100.0 moto=5.1.22 flask flask-cors)
	servers=$(conda kubernetes-server=1.34.3 etcd postgresql)
	bridge=$(build bridge bridge github.com/pulumi/pulumi-terraform-bridge/v3/dynamic)
	sdkv2=$(build sdkv2 bridge .)
	kubernetes=$(build kubernetes kubernetes .)
	out=$cache/rig
	mkdir -p "$out"
	# The bridge takes the provider's name from its file's.
	ln -sf "$aws"/plugins/*/hashicorp/aws/5.100.0/*/terraform-provider-aws_v5.100.0 "$out/terraform-provider-aws"
	ln -sf "$aws/bin/moto_server" "$servers/bin/etcd" "$servers/bin/kube-apiserver" "$bridge" "$sdkv2" "$kubernetes" "$out/"
	ln -sfn "$servers/bin" "$out/postgres"
	echo "$out"
	;;
console)
	out=$cache/console-$(cat "$here"/console/package*.json | cksum | cut -d' ' -f1)
	once "$out" npm_packages "$here/console" "$out"
	echo "$out/node_modules"
	;;
tofu)
	echo "$(conda opentofu=1.11.5)/bin/tofu"
	;;
*)
	echo "usage: $0 lint|console|rig|tofu" >&2
	exit 2
	;;
esac
