package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/bulkhead/config"
	"example.com/bulkhead/sdk/paths"
)

// maxPath is the longest path that Linux takes.
const maxPath = 4096

// resolve says where a word leads, or is empty if that cannot be known.
func (j *judge) resolve(word string) string {
	if word == "" || len(word) > maxPath || !known(word) || j.dir == "" && !filepath.IsAbs(word) || !j.spend(1+len(word)/64) {
		return ""
	}
	abs, _ := paths.Resolve(j.dir, word) // A loop of links leads nowhere.
	return abs
}

// entry is like resolve, but stops at a link instead of following it, as rm does.
func (j *judge) entry(word string) string {
	dir, base := filepath.Split(word)
	if base == "" || base == "." || base == ".." {
		return j.resolve(word)
	}
	if parent := j.resolve(dir + "."); parent != "" && known(base) {
		return filepath.Join(parent, base)
	}
	return ""
}

func exists(abs string) bool {
	_, err := os.Lstat(abs)
	return err == nil
}

func isDir(abs string) bool {
	info, err := os.Stat(abs)
	return err == nil && info.IsDir()
}

// isStream reports whether writing to a path stores nothing.
func isStream(word string) bool {
	return oneOf(word, "/dev/null /dev/stdout /dev/stderr /dev/tty") || strings.HasPrefix(word, "/dev/fd/")
}

func isDisk(abs string) bool {
	device, ok := strings.CutPrefix(filepath.ToSlash(abs), "/dev/")
	return ok && slices.ContainsFunc(strings.Fields("sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/"), func(kind string) bool {
		return strings.HasPrefix(device, kind)
	})
}

// mention records the paths among a command's words, unless it reads no file.
func (j *judge) mention(name string, args []string) {
	if oneOf(name, "echo printf test [ ls stat cd pushd") || name == "git" && slices.Contains(args, "check-ignore") {
		return
	}
	if oneOf(name, "grep egrep rg") {
		a := parseArgs(args, "-e --regexp -f --file -g --glob --include --exclude --exclude-dir -A -B -C -m -t")
		if args = a.operands; !a.has("-e", "--regexp", "-f", "--file", "--files") && len(args) > 0 {
			args = args[1:]
		}
		j.name(a.value("-f", "--file"))
	}
	for i, arg := range args {
		if strings.HasPrefix(arg, "--exclude") || i > 0 && oneOf(args[i-1], "--exclude -name -iname -path") {
			continue
		}
		j.name(arg)
		// As in --file=a, HEAD:a and @a.
		if i := strings.LastIndexAny(arg, "=:@"); i >= 0 {
			j.name(arg[i+1:])
		}
	}
}

func (j *judge) name(word string) {
	if abs := j.resolve(word); exists(abs) {
		j.Names = append(j.Names, abs)
	}
}

// change records a write to where a word leads.
func (j *judge) change(word string) string {
	if isStream(word) {
		return ""
	}
	abs := j.resolve(word)
	j.changed(abs)
	return abs
}

func (j *judge) changed(abs string) {
	if abs == "" {
		return
	}
	if isDisk(abs) {
		j.refuse("this would wipe the disk %s; if that is meant, the user must do it", abs)
	}
	j.Changes = append(j.Changes, abs)
	rel, inside := paths.Within(j.place.Workspace, abs)
	for _, protected := range []string{".git/config/", ".git/hooks/", config.ProjectDir + "/"} {
		j.Protected = j.Protected || inside && strings.HasPrefix(rel+"/", protected)
	}
}

func (j *judge) overwrite(word string) {
	if abs := j.change(word); exists(abs) && !isDir(abs) {
		j.Removes = append(j.Removes, abs)
	}
}

// remove records the removal of words, and of all that is below them if recursive.
func (j *judge) remove(words []string, recursive bool) {
	j.concern(deletes)
	removed := map[string]bool{}
	for _, word := range words {
		abs := j.entry(word)
		if j.changed(abs); abs == "" {
			continue
		}
		if recursive {
			j.spare(abs)
		}
		if exists(abs) {
			j.Removes, removed[abs] = append(j.Removes, abs), true
		}
	}
	if home := j.place.Home; recursive && home != j.place.Workspace && emptied(home, removed) {
		j.spare(home)
	}
}

// emptied reports whether the paths are all that dir/* stands for, and more
// than one would name by chance.
func emptied(dir string, removed map[string]bool) bool {
	if len(removed) < 2 {
		return false
	}
	entries, _ := os.ReadDir(dir) // A missing home has nothing to lose.
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
	return len(entries) > 1 && !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !removed[filepath.Join(dir, e.Name())] })
}

// vital names a folder that holds the system or the user's home, or is empty.
func (j *judge) vital(abs string) string {
	if _, holdsHome := paths.Within(abs, j.place.Home); holdsHome || abs == filepath.Join(j.place.Home, "*") {
		return "the home folder"
	}
	if oneOf(filepath.ToSlash(abs), "/ /bin /boot /dev /etc /home /lib /sbin /usr /var /System /Users /Library") {
		return "the system folder " + abs
	}
	return ""
}

// spare refuses to remove a folder that nobody wants to lose.
func (j *judge) spare(abs string) {
	if what := j.vital(abs); what != "" {
		j.refuse("this would wipe %s; name the files that should go", what)
	}
	objects := filepath.Join(j.place.Workspace, ".git", "objects")
	if _, holdsHistory := paths.Within(abs, objects); holdsHistory && exists(objects) {
		j.refuse("this would wipe .git, and with it the project's history; name the files that should go")
	}
}

// fileTool follows the standard programs that change files.
func (j *judge) fileTool(name string, args []string) {
	each := func(words []string, do func(string)) {
		for _, word := range words {
			do(word)
		}
	}
	change := func(word string) { j.change(word) }
	switch name, _, _ = strings.Cut(name, "."); name {
	case "rm", "rmdir", "unlink", "rimraf":
		a := parseArgs(args, "")
		j.remove(a.operands, name == "rimraf" || a.has("-r", "-R", "--recursive"))
	case "shred", "truncate":
		j.concern(deletes)
		each(parseArgs(args, "-n -s -r --size --iterations").operands, j.overwrite)
	case "cp", "mv", "ln", "install", "rsync":
		j.transfer(name, args)
	case "tee":
		if a := parseArgs(args, ""); a.has("-a", "--append") {
			each(a.operands, change)
		} else {
			each(a.operands, j.overwrite)
		}
	case "touch", "mkdir":
		each(parseArgs(args, "-d -r -t -m").operands, change)
	case "sed", "perl":
		each(editedInPlace(args), j.overwrite)
	case "chmod", "chown", "chgrp":
		j.reown(args)
	case "dd":
		each(args, func(arg string) {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				j.overwrite(file)
			}
		})
	case "mkfs", "mke2fs", "mkswap", "blkdiscard", "wipefs":
		if a := parseArgs(args, "-t -L"); name != "wipefs" || a.has("-a", "--all", "-o") {
			each(a.operands, j.overwrite)
		}
	}
}

func editedInPlace(args []string) []string {
	a := parseArgs(args, "-e -f --expression --file")
	files := slices.DeleteFunc(a.operands, func(word string) bool { return word == "" })
	if !a.has("-i", "--in-place") || len(files) == 0 {
		return nil
	}
	if a.has("-e", "-f", "--expression", "--file") {
		return files
	}
	return files[1:]
}

func (j *judge) reown(args []string) {
	a := parseArgs(args, "")
	for _, word := range a.operands {
		abs := j.resolve(word)
		if !exists(abs) {
			continue
		}
		j.changed(abs)
		if what := j.vital(abs); what != "" && a.has("-R", "--recursive") {
			j.refuse("this would change the rights of all of %s; name the files that need it", what)
		}
	}
}

// transfer follows the programs whose last word is where the others go.
func (j *judge) transfer(name string, args []string) {
	valued := "-t --target-directory -m -S"
	if name == "rsync" {
		valued = "-e --exclude --include"
	}
	a := parseArgs(args, valued)
	sources, target := a.operands, a.value("-t", "--target-directory")
	if target == "" && len(sources) > 1 {
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	if target == "" || name == "rsync" && a.has("-n", "--dry-run") {
		return
	}
	intoDir := (isDir(j.resolve(target)) || strings.HasSuffix(target, "/")) && !a.has("-T")
	for _, source := range sources {
		destination := target
		if intoDir && (name != "rsync" || !strings.HasSuffix(source, "/")) {
			destination += "/" + filepath.Base(source)
		}
		switch {
		case name == "rsync" && a.has("--delete", "--delete-after", "--delete-before"):
			j.concern(deletes)
			j.change(destination)
		case a.has("-n", "--no-clobber"):
			j.change(destination)
		default:
			j.overwrite(destination)
		}
		if name == "mv" {
			j.changed(j.entry(source))
		}
	}
}
