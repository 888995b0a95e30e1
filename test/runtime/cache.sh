# shellcheck shell=sh
# Where downloaded runtimes and packages are kept. An unprivileged user must be able to read it, so it is not in $HOME.
cache=${GPUINFO_CACHE:-/var/tmp/gpuinfo-cache-$(id -u)}
umask 022
mkdir -p "$cache"
[ -n "$(find "$cache" -prune -user "$(id -u)")" ] || { echo "$cache belongs to someone else" >&2 && exit 1; }
