package keeper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
)

// mostShared bounds the entries of the system's /tmp, each of which costs a mount.
const mostShared = 5000

// mountTmp puts the session's own folder on /tmp, and in it, read-only, all that the
// system's /tmp holds. Where that cannot be done, /tmp stays readable and no more.
func mountTmp(p *plan.Plan) error {
	_ = os.Chmod(p.OwnTmp, 0o700) // A command may have changed that.
	entries, listErr := os.ReadDir(plan.Tmp)
	// These two would be out of reach after the first mount.
	own, ownErr := cloneTree(unix.AT_FDCWD, p.OwnTmp)
	defer unix.Close(own)
	temp, tempErr := cloneTree(unix.AT_FDCWD, p.Temp)
	defer unix.Close(temp)
	if errors.Join(listErr, ownErr, tempErr) != nil || len(entries) > mostShared || overlayTmp(p.Ledger) != nil {
		return nil //nolint:nilerr // The command can do without.
	}
	shared, err := openExactly(plan.Tmp)
	if err != nil {
		return err
	}
	defer unix.Close(shared)
	if err := attach(own, plan.Tmp); err != nil {
		return err
	}
	p.Read, p.Write = append(p.Read, plan.Tmp), append(p.Write, plan.Tmp)
	plan.RemoveStubs(plan.Tmp, func(name string) bool {
		_, found := slices.BinarySearchFunc(entries, name, func(e os.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
		return !found
	})
	for _, entry := range entries {
		path := filepath.Join(plan.Tmp, entry.Name())
		switch {
		case path == p.OwnTmp || !makeStub(path, entry.IsDir()):
		case path == p.Temp:
			_ = attach(temp, path) // Only a command's own meddling can make it fail.
		default:
			if tree, err := cloneTree(shared, entry.Name()); err == nil { // It may have gone.
				_ = attach(tree, path)
				unix.Close(tree)
			}
		}
	}
	return nil
}

// overlayTmp makes /tmp read-only. A plain mount would not do: Landlock
// is about to allow writing below /tmp, and a named pipe can be written on a read-only
// mount. Through an overlay, it is another pipe.
func overlayTmp(private string) error {
	// An overlay needs two layers.
	empty := filepath.Join(private, "empty")
	_ = os.Mkdir(empty, 0o700) // Another command may have made it.
	layer, err := openExactly(empty)
	if err != nil {
		return err
	}
	defer unix.Close(layer)
	options := fmt.Sprintf("lowerdir=%s:/proc/self/fd/%d", plan.Tmp, layer)
	return unix.Mount("overlay", plan.Tmp, "overlay", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV, options)
}

// makeStub makes something to mount on. It is false if the name is a command's own.
func makeStub(path string, dir bool) bool {
	if info, err := os.Lstat(path); err == nil {
		return plan.IsStub(info)
	}
	if dir {
		_ = unix.Mkdir(path, unix.S_ISVTX) // The mount fails in turn.
	} else {
		_ = unix.Mknod(path, unix.S_IFREG|unix.S_ISVTX, 0)
	}
	return true
}

// Neither cloneTree nor attach follows a link at the end of its path.
func cloneTree(dir int, name string) (int, error) {
	return unix.OpenTree(dir, name, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_SYMLINK_NOFOLLOW)
}

func attach(tree int, path string) error {
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
