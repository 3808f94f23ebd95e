package tree

import (
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// watcher uses inotify directly, because a snapshot needs what libraries that
// deliver events on a channel cannot give: all events up to this very moment.
type watcher struct {
	mu      sync.Mutex
	tried   bool
	running bool
	fd      int
	// most is our share of the user's watches, which their editor needs too.
	most    int
	watches map[watchID]struct{}
	buffer  []byte
}

// IN_CLOSE_WRITE also reports a file that was mapped, once it is let go.
const watchMask = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_EXCL_UNLINK | unix.IN_ONLYDIR

// start reports whether this call started the watcher.
func (w *watcher) start() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tried {
		return false
	}
	w.tried = true
	limit, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // Without it the share is zero.
	most, _ := strconv.Atoi(strings.TrimSpace(string(limit)))
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	w.fd, w.running, w.most = fd, err == nil, most/2
	w.watches, w.buffer = map[watchID]struct{}{}, make([]byte, 32<<10)
	return w.running
}

func (w *watcher) active() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.running
}

// add returns zero for a folder that cannot be watched.
func (w *watcher) add(d dir) watchID {
	if !isLocal(d) {
		return 0
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	n, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(d.fd), watchMask)
	if err != nil {
		return 0
	}
	if _, known := w.watches[watchID(n)]; !known && len(w.watches) >= w.most {
		_, _ = unix.InotifyRmWatch(w.fd, uint32(n)) // Harmless if it stays.
		return 0
	}
	w.watches[watchID(n)] = struct{}{}
	return watchID(n)
}

// isLocal rules out file systems that others can change behind the kernel's back.
func isLocal(d dir) bool {
	const zfs, bcachefs = 0x2fc12fc1, 0xca451a4e
	var st unix.Statfs_t
	if unix.Fstatfs(d.fd, &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs, bcachefs:
		return true
	}
	return false
}

// drain returns what changed since the last call, and whether that is all of it.
func (w *watcher) drain() (touched notices, complete bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	touched = notices{}
	if !w.running {
		return touched, true
	}
	complete = true
	// The bound keeps a busy job from holding us here for ever.
	for range 1024 {
		n, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return touched, complete && errors.Is(err, unix.EAGAIN)
		}
		for b := w.buffer[:n]; len(b) > 0; {
			watch, mask := watchID(binary.NativeEndian.Uint32(b)), binary.NativeEndian.Uint32(b[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(b[12:])
			switch name := unix.ByteSliceToString(b[unix.SizeofInotifyEvent:end]); {
			case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0:
				complete = false
			case mask&unix.IN_IGNORED != 0:
				delete(w.watches, watch)
			case name != "":
				touched.add(watch, name)
			}
			b = b[end:]
		}
	}
	return touched, false
}

func (w *watcher) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running {
		go unix.Close(w.fd) // The kernel takes milliseconds over this.
	}
	w.tried, w.running, w.fd = true, false, -1
}
