package keeper

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
)

// mountAll adds what Landlock cannot express. Landlock in turn forbids the
// command to undo a mount.
func mountAll(p *plan.Plan) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return fmt.Errorf("%w: %w", errNoNamespaces, err)
	}
	var failures []error
	for _, path := range p.Pin {
		failures = append(failures, bind(path, path, 0))
	}
	for _, path := range p.Freeze {
		failures = append(failures, bind(path, path, unix.MOUNT_ATTR_RDONLY))
	}
	for _, path := range p.Cover {
		failures = append(failures, cover(path))
	}
	if p.OwnTmp != "" {
		failures = append(failures, mountTmp(p))
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("%w: %w", errNoNamespaces, err)
	}
	// These are shared with the user's other programs unless they are private.
	if !slices.ContainsFunc(p.Read, func(path string) bool { return plan.Beneath(path, "/dev/shm") }) {
		mountPrivate(p, "tmpfs", "/dev/shm", "")
	}
	// Opening /dev/ptmx makes a terminal in the devpts beside it.
	mountPrivate(p, "devpts", "/dev/pts", "newinstance,ptmxmode=0666")
	return nil
}

func mountPrivate(p *plan.Plan, kind, path, options string) {
	if unix.Mount(kind, path, kind, unix.MS_NOSUID, options) == nil {
		p.Read, p.Write = append(p.Read, path), append(p.Write, path)
	}
}

func bind(source, target string, attributes uint64) error {
	err := unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
	if err == nil && attributes != 0 {
		err = unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
	}
	return err
}

// cover puts an empty folder over a folder, and over a file a device that
// cannot be opened.
func cover(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return unix.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "mode=0")
	}
	return bind(os.DevNull, path, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV)
}
