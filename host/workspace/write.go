package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// ModeBits are the parts of a mode that chmod sets.
const ModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Write gives rel this content, and creates the folders above it. A new file
// follows the umask. A link is followed, and a read-only file is refused.
func (r *Root) Write(rel string, content []byte) error {
	rel, err := r.Resolve(rel)
	if err != nil {
		return err
	}
	var mode *fs.FileMode
	old, err := r.os.Lstat(rel)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = r.os.MkdirAll(path.Dir(rel), 0o777)
	case err != nil:
	case old.Mode().IsRegular() && old.Mode()&0o222 == 0:
		err = fmt.Errorf("%s is read-only; if it is meant to change, make it writable first", rel)
	default:
		mode, err = new(old.Mode()), requireRegular(rel, old)
	}
	if err != nil {
		return err
	}
	return r.replace(rel, version{content: bytes.NewReader(content), mode: mode, shared: true, durable: true})
}

// Restore makes rel a regular file with this content and mode, in place of any
// file or link. If content ends in an error, nothing changes. Unless shared is
// set, other hard links to the file keep the content that they have.
func (r *Root) Restore(rel string, content io.Reader, mode fs.FileMode, shared bool) error {
	return r.replace(rel, version{content: content, mode: &mode, shared: shared})
}

// Symlink makes rel a link to target, in place of any file or link.
func (r *Root) Symlink(target, rel string) error {
	temp := draftName(rel)
	discard(r.os, temp)
	defer discard(r.os, temp)
	if err := r.os.Symlink(target, temp); err != nil {
		return err
	}
	return r.os.Rename(temp, rel)
}

// version is what a file is about to become.
type version struct {
	content io.Reader
	mode    *fs.FileMode // Nil follows the umask.
	shared  bool         // Other hard links get the content too.
	// durable is for content that exists nowhere else. Without a sync, a power cut
	// could leave neither it nor the old.
	durable bool
}

func (r *Root) replace(rel string, next version) error {
	d, err := r.newDraft(rel, next.mode != nil)
	if err == nil {
		defer d.close()
		err = r.fill(d, rel, next)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // The draft's name would only confuse.
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", rel, err)
	}
	return nil
}

func (r *Root) fill(d *draft, rel string, next version) error {
	if _, err := io.Copy(d.file, next.content); err != nil {
		return err
	}
	if old, err := r.os.Lstat(rel); err == nil && old.Mode().IsRegular() {
		if next.durable {
			if err := d.file.Sync(); err != nil {
				return err
			}
		}
		inPlace := !r.inherit(d.file, rel, old)
		if hardLinked(old) {
			inPlace = next.shared
		}
		if inPlace {
			if err := d.publish(pendingName(rel)); err != nil {
				return err
			}
			return r.overwrite(rel, next.mode)
		}
	}
	if next.mode != nil {
		if err := d.file.Chmod(*next.mode & ModeBits); err != nil {
			return err
		}
	}
	return d.publish(rel)
}

// overwrite copies the pending content into rel's own inode, for a file that a
// new one cannot stand in for. The pending file lets Recover finish the job.
func (r *Root) overwrite(rel string, mode *fs.FileMode) error {
	defer discard(r.os, pendingName(rel))
	content, err := r.ReadFile(pendingName(rel))
	if err != nil {
		return err
	}
	f, err := r.os.OpenFile(rel, os.O_WRONLY|nonBlocking, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	old, err := f.Stat()
	if err != nil {
		return err
	}
	// Grow first, so that a full disk shows before any old byte is gone.
	shared := min(old.Size(), int64(len(content)))
	if _, err := f.WriteAt(content[shared:], shared); err != nil {
		return errors.Join(err, f.Truncate(old.Size()))
	}
	if _, err := f.WriteAt(content[:shared], 0); err != nil {
		return err
	}
	if err := f.Truncate(int64(len(content))); err != nil {
		return err
	}
	if now, err := f.Stat(); err == nil && mode != nil && now.Mode()&ModeBits != *mode&ModeBits {
		return f.Chmod(*mode & ModeBits)
	}
	return f.Sync()
}

// Recover clears up after a process that was killed while it wrote rel.
func (r *Root) Recover(rel string) error {
	discard(r.os, draftName(rel))
	pending, err := r.os.Lstat(pendingName(rel))
	if err != nil {
		return nil
	}
	// A file written much later than the pending one holds somebody's newer work.
	if now, err := r.os.Lstat(rel); err == nil && now.ModTime().Sub(pending.ModTime()) < 5*time.Second {
		return r.overwrite(rel, nil)
	}
	return r.os.Remove(pendingName(rel))
}

func draftName(rel string) string   { return sibling(rel, "tmp") }
func pendingName(rel string) string { return sibling(rel, "new") }

// sibling names a helper file from rel alone, so that Recover can find it, and
// with a fixed length, so that it fits beside the longest name.
func sibling(rel, suffix string) string {
	sum := sha256.Sum256([]byte(path.Base(rel)))
	return path.Join(path.Dir(rel), fmt.Sprintf(".bulkhead-%x.%s", sum[:6], suffix))
}
