#!/bin/sh
# Builds, type-checks and lints the example, then runs it in the jail.
# Usage: check.sh [BULKHEAD]. Without that program's path, it builds one.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT

if [ $# -gt 0 ]; then
	bulkhead=$(cd "$(dirname "$1")" && pwd)/$(basename "$1")
else
	bulkhead=$dir/bin/bulkhead
	go build -C "$here" -o "$bulkhead" ../../../host/cmd/bulkhead
fi
"$here/build.sh" "$dir"
MYPYPATH=$dir/app "$dir/venv/bin/mypy" --strict --follow-imports=silent --cache-dir=/dev/null "$here/sort_plugin.py"
"$dir/venv/bin/ruff" check --no-cache "$here"
"$dir/venv/bin/ruff" format --no-cache --diff "$here"

# A home of its own keeps the test away from your plugins and settings.
mkdir "$dir/home" "$dir/work"
cd "$dir/work"
bulkhead() { env -i HOME="$dir/home" PATH="$PATH" "$bulkhead" "$@"; }
bulkhead plugin install --yes "$dir/bulkhead-plugin-sort"
bulkhead plugin test sort

printf '\357\273\277b\r\na\r\nb\r\n' >windows.txt
bulkhead plugin test sort SortLines '{"file_path": "windows.txt", "unique": true}'
printf '\357\273\277a\r\nb\r\n' | cmp - windows.txt

# More than fits in one message.
seq 900000 | tee before.txt >large.txt
bulkhead plugin test sort SortLines '{"file_path": "large.txt"}'
LC_ALL=C sort before.txt | cmp - large.txt
bulkhead undo
cmp before.txt large.txt

# The plugin does not check this path itself: the jail keeps it from reading there.
printf 'b\na\n' >../outside.txt
bulkhead plugin test sort SortLines '{"file_path": "../outside.txt"}' | grep -E 'Permission denied|not permitted|outside the workspace'
printf 'b\na\n' | cmp - ../outside.txt
echo "The Python example passed."
