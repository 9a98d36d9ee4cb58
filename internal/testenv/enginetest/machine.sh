# Runs a command on a machine that has an engine of its own: sh -c SCRIPT SCRIPT STEP docker|podman COMMAND...
# It is process 1 of new pid, network and mount namespaces, so all that the engine starts ends with it.
set -eu
step=$1 engine=$2
shift 2

# An engine gets a cgroup as its root, which is removed afterwards.
if [ "$step" = outer ]; then
	mount -t tmpfs none /run
	mkdir /run/cgroups
	mount -t cgroup2 none /run/cgroups
	group=$(mktemp -d /run/cgroups/janitor-test.XXXXXX)
	status=0
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$group" unshare --mount --cgroup sh -c "$0" "$0" inner "$engine" "$@" || status=$?
	echo 1 >"$group/cgroup.kill"
	for _ in $(seq 200); do
		find "$group" -depth -type d -exec rmdir {} + 2>/dev/null && break
		sleep 0.05
	done
	exit "$status"
fi

# These hide any other engine's socket, and take what this one writes at fixed paths.
for dir in /run /var/lib /var/tmp /opt /dev/shm /sys/fs/cgroup; do
	mount -t tmpfs none "$dir"
done
mount -t cgroup2 none /sys/fs/cgroup
mkdir -p /run/test/bin /run/test/etc /run/test/work /run/test/image/bin
mount -t overlay none -o "lowerdir=/etc:$ENGINES/etc,upperdir=/run/test/etc,workdir=/run/test/work" /etc
mount --bind -o ro /proc/sys/kernel /proc/sys/kernel
ip link set lo up

libs=$(echo "$ENGINES"/usr/lib/*-linux-gnu*)
launcher() {
	printf '#!/bin/sh\nexport LD_LIBRARY_PATH=%s XTABLES_LIBDIR=%s/xtables PYTHONPATH=%s\nexec %s "$@"\n' \
		"$libs" "$libs" "$ENGINES/usr/lib/python3/dist-packages" "$2" >"/run/test/bin/$1"
	chmod 755 "/run/test/bin/$1"
}
ln -s "$ENGINES/usr/bin/docker" /run/test/bin/
launcher docker-compose "/usr/bin/python3 -B $ENGINES/usr/bin/docker-compose"
launcher iptables "$ENGINES/usr/sbin/xtables-legacy-multi iptables"
launcher ip6tables "$ENGINES/usr/sbin/xtables-legacy-multi ip6tables"
export PATH="$PATH:/usr/sbin"
export PATH="/run/test/bin:$PATH" DOCKER_HOST=unix:///run/test/engine.sock
unset CONTAINER_HOST

if [ "$engine" = docker ]; then
	PATH="$PATH:$ENGINES/usr/bin:$ENGINES/usr/sbin" LD_LIBRARY_PATH=$libs "$ENGINES/usr/sbin/dockerd" --host "$DOCKER_HOST" \
		--storage-driver vfs --iptables=false --ip-masq=false --exec-opt native.cgroupdriver=cgroupfs 2>/run/test/log &
else
	for name in podman crun conmon; do
		launcher "$name" "$ENGINES/usr/bin/$name"
	done
	printf '[storage]\ndriver = "vfs"\nrunroot = "/run/containers/storage"\ngraphroot = "/var/lib/containers/storage"\n' >/etc/containers/storage.conf
	cat >/etc/containers/containers.conf <<-EOF
		containers = { cgroups = "disabled", default_ulimits = [] }
		network = { network_backend = "cni", cni_plugin_dirs = ["$ENGINES/usr/lib/cni"] }
		[engine]
		cgroup_manager = "cgroupfs"
		events_logger = "none"
		runtime = "/run/test/bin/crun"
		conmon_path = ["/run/test/bin/conmon"]
		conmon_env_vars = ["PATH=$PATH", "LD_LIBRARY_PATH=$libs"]
	EOF
	podman system service --time 0 "$DOCKER_HOST" 2>/run/test/log &
fi

cp "$ENGINES/bin/busybox" /run/test/image/bin/
for name in sh sleep cat httpd wget; do
	ln -s busybox "/run/test/image/bin/$name"
done
for _ in $(seq 600); do
	docker version >/dev/null 2>&1 && break
	kill -0 $! || break
	sleep 0.1
done
if ! tar -C /run/test/image -c . | docker import - localhost/tiny:1 >/dev/null; then
	tail /run/test/log
	exit 1
fi
exec "$@"
