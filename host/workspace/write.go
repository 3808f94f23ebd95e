package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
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
	return r.Replace(rel, Version{Content: bytes.NewReader(content), Mode: mode, Shared: true, durable: true})
}

// Symlink makes rel a link to target, in place of any file or link.
func (r *Root) Symlink(target, rel string) error { return r.linkWith(r.os.Symlink, target, rel) }

// Link makes rel another name of the file at target, in place of any file or link.
func (r *Root) Link(target, rel string) error { return r.linkWith(r.os.Link, target, rel) }

func (r *Root) linkWith(link func(target, name string) error, target, rel string) error {
	temp := draftName(rel)
	discard(r.os, temp)
	defer discard(r.os, temp)
	if err := link(target, temp); err != nil {
		return err
	}
	return r.os.Rename(temp, rel)
}

// Version is what a file is about to become.
type Version struct {
	Content io.Reader
	// Mode, if nil, follows the umask.
	Mode *fs.FileMode
	// Attributes are added to those that the file has, as far as the system allows.
	Attributes Attributes
	// Shared gives other hard links the content too.
	Shared bool
	// durable is for content that exists nowhere else. Without a sync, a power cut
	// could leave neither it nor the old.
	durable bool
}

// Attributes are a file's extended attributes, by name.
type Attributes map[string][]byte

// Equal reports whether both have the same names and values.
func (a Attributes) Equal(b Attributes) bool { return maps.EqualFunc(a, b, bytes.Equal) }

// Replace makes rel a regular file, in place of any file or link. If the content
// ends in an error, nothing changes.
func (r *Root) Replace(rel string, next Version) error {
	// Each of the many steps would otherwise walk the whole path again.
	folder, err := r.os.OpenRoot(path.Dir(rel))
	if err == nil {
		defer folder.Close()
		err = (&Root{os: folder}).replaceEntry(path.Base(rel), next)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err // The draft's name would only confuse.
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", rel, err)
	}
	return nil
}

func (r *Root) replaceEntry(rel string, next Version) error {
	d, err := r.newDraft(rel, next.Mode != nil)
	if err != nil {
		return err
	}
	defer d.close()
	if _, err := io.Copy(d.file, next.Content); err != nil {
		return err
	}
	old, err := r.os.Lstat(rel)
	replaces := err == nil && old.Mode().IsRegular()
	if replaces {
		if next.durable {
			if err := d.file.Sync(); err != nil {
				return err
			}
		}
		inPlace := !r.inherit(d.file, rel, old)
		if hardLinked(old) {
			inPlace = next.Shared
		}
		if inPlace {
			if err := d.publish(pendingName(rel)); err != nil {
				return err
			}
			return r.overwrite(rel, next.Mode)
		}
	}
	next.Attributes.giveTo(d.file, !replaces)
	if next.Mode != nil {
		if err := d.file.Chmod(*next.Mode & ModeBits); err != nil {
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
