#!/bin/sh
# Unpacks Debian 12's Docker, Podman and Compose into a directory, for ENGINES. Installing them would start their servers.
set -eu
dir=${1:?usage: unpack.sh DIR}
mkdir -p "$dir"
cd "$dir"

docker='docker.io containerd runc tini iptables libip6tc2 libnfnetlink0 libnetfilter-conntrack3 libnftnl11'
podman='podman crun conmon containernetworking-plugins golang-github-containers-common golang-github-containers-image libyajl2 libgpgme11 libsubid4'
compose=docker-compose
for module in attr certifi chardet charset-normalizer docker dockerpty docopt dotenv idna jsonschema pyrsistent requests texttable urllib3 websocket yaml distro six; do
	compose="$compose python3-$module"
done

# shellcheck disable=SC2086 # Each is a list.
apt-get download -qq busybox-static $docker $podman $compose
for deb in ./*.deb; do
	dpkg-deb --extract "$deb" .
	rm "$deb"
done
