package keeper

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/bulkhead/host/sandbox/plan"
	"example.com/bulkhead/host/sandbox/supervisor"
)

const (
	readRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	// socketRights let go-plugin make a file for the name, remove it and bind there.
	socketRights = unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	writeRights = socketRights&^readRights | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	deviceRights = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	// fileRights are those that a rule on a single file may carry.
	fileRights = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// LandlockABI is the kernel's version of Landlock, or 0.
func LandlockABI() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// restrict binds the calling thread alone, which go-landlock does not offer.
func restrict(p *plan.Plan) error {
	rules, err := newRuleset(p.ABI)
	if err != nil {
		return err
	}
	defer unix.Close(rules.fd)
	for _, root := range p.Read {
		rules.grantExcept(root, readRights, p.Hide)
		// A folder cannot be made listable without the hidden ones inside it.
		if !slices.Contains(p.Hide, root) {
			rules.grant(root, unix.LANDLOCK_ACCESS_FS_READ_DIR)
		}
	}
	for _, root := range p.Write {
		rules.grantExcept(root, writeRights, p.Seal)
	}
	for _, device := range plan.HarmlessDevices() {
		rules.grant(device, fileRights)
	}
	if p.Mode == plan.Plugin {
		rules.grant(p.Temp, socketRights)
	} else {
		rules.grant("/dev/tty", fileRights)
		rules.grant("/dev/ptmx", fileRights)
	}
	err = errors.Join(rules.err, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), supervisor.DropCapabilities(!p.ObeyModes))
	if err != nil {
		return fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rules.fd), 0, 0); errno != 0 {
		return fmt.Errorf("cannot apply Landlock: %w", errno)
	}
	return nil
}

type ruleset struct {
	fd      int
	handled uint64
	err     error
}

func newRuleset(abi int) (*ruleset, error) {
	attributes := unix.LandlockRulesetAttr{Handled_access_fs: readRights | writeRights | deviceRights}
	if abi < supervisor.ABITruncate {
		attributes.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= supervisor.ABIScopes {
		attributes.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0)
	if errno != 0 {
		return nil, fmt.Errorf("cannot create a Landlock ruleset: %w", errno)
	}
	return &ruleset{fd: int(fd), handled: attributes.Handled_access_fs}, nil
}

// grantExcept makes up for Landlock's lack of subtraction: in each folder on
// the way to an exception, it grants the other entries one by one.
func (r *ruleset) grantExcept(root string, rights uint64, exceptions []string) {
	var inside []string
	for _, except := range exceptions {
		if plan.Beneath(except, root) {
			inside = append(inside, except)
		}
	}
	if len(inside) == 0 {
		r.grant(root, rights)
		return
	}
	if slices.Contains(inside, root) {
		return
	}
	entries, _ := os.ReadDir(root) // What cannot be listed is not granted.
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			r.grantExcept(path.Join(root, entry.Name()), rights, inside)
		}
	}
}

// grant passes over a path that is missing, or that has gained a link since the
// host resolved it.
func (r *ruleset) grant(name string, rights uint64) {
	fd, err := openExactly(name)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	if rights == 0 {
		return
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	// EBADFD is for the kernel's own file systems, which Landlock does not cover.
	if errno != 0 && errno != unix.EBADFD {
		r.err = fmt.Errorf("%s: %w", name, errno)
	}
}

func openExactly(name string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}
