//go:build qemu && linux && amd64

package container

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// The machine's first process. An ordinary user runs this package's tests, alone
// in cgroups that were delegated to it, with files on a real file system.
const guestInit = `#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/bin TMPDIR=/disk
mkdir -p /proc /sys /dev /disk /etc
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
ln -s /proc/self/fd/2 /dev/stderr
until [ -e /dev/nvme0n1 ]; do sleep 0.1; done
mount -t ext4 /dev/nvme0n1 /disk; chmod 1777 /disk
echo user:x:1000:1000::/:/bin/sh >/etc/passwd

cd /sys/fs/cgroup
if [ "$cgroups" = v2 ]; then
	mount -t cgroup2 cgroup2 $PWD; cd $PWD; hierarchies=.
	echo +memory +cpu +pids >cgroup.subtree_control
else
	mount -t tmpfs tmpfs $PWD; cd $PWD; hierarchies="memory cpu,cpuacct pids"
	for h in $hierarchies; do mkdir $h; mount -t cgroup -o $h cgroup $h; done
fi
for h in $hierarchies; do mkdir $h/node; chown -R 1000 $h/node; done
uname -r
(
	for h in $hierarchies; do echo 0 >$h/node/cgroup.procs; done
	exec su user -c 'exec /container.test -test.v -test.parallel 2'
)
poweroff -f
`

const guestSetup = `set -e
mkdir -p $1/root/bin
CGO_ENABLED=0 go test -c -o $1/root/container.test .
cd $1/root; cp "$(command -v busybox)" bin; cp ../init .; chmod -R a+rX .
find . | cpio --quiet -o -H newc >../initrd
`

// TestUnderQEMU runs this package's tests on a stock kernel, under each version
// of cgroups. It needs Debian's qemu-system-x86, busybox-static, cpio and
// e2fsprogs, and the kernel in linux-image-cloud-amd64:
//
//	WEFT_TEST_KERNEL=/boot/vmlinuz-...-cloud-amd64 go test -tags qemu -run QEMU -v ./container
func TestUnderQEMU(t *testing.T) {
	kernel := os.Getenv("WEFT_TEST_KERNEL")
	if kernel == "" {
		t.Fatal("set WEFT_TEST_KERNEL to a kernel with NVMe and ext4 built in")
	}
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "init"), []byte(guestInit), 0o755))
	runTool(t, "sh", "-c", guestSetup, "setup", dir)

	for _, version := range []string{"v2", "v1"} {
		t.Run(version, func(t *testing.T) {
			disk := filepath.Join(t.TempDir(), "disk")
			runTool(t, "mkfs.ext4", "-q", disk, "1G")
			// The disk is slow, so that dirty pages pile up against the memory limit.
			console := runTool(t, "qemu-system-x86_64", "-accel", "tcg", "-smp", "2", "-m", "3G",
				"-nographic", "-no-reboot", "-nic", "none",
				"-drive", "id=disk,if=none,format=raw,throttling.bps-write=20000000,file="+disk, "-device", "nvme,serial=1,drive=disk",
				"-kernel", kernel, "-initrd", filepath.Join(dir, "initrd"), "-append", "console=ttyS0 loglevel=1 panic=-1 cgroups="+version)
			t.Log(console)
			if !strings.Contains(console, "\nPASS") || strings.Contains(console, "--- SKIP") {
				t.Error("not every test ran and passed in the guest")
			}
		})
	}
}

func runTool(t *testing.T, name string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return string(output)
}
