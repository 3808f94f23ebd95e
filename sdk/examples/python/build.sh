#!/bin/sh
# Builds DIR/bulkhead-plugin-sort: one file, whose first line names the Python of a
# virtual environment in DIR/venv. Needs Python 3.10 or later.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "${1:?usage: build.sh DIR}/app"
dir=$(cd "$1" && pwd)
python=$dir/venv/bin/python

[ -x "$dir/venv/bin/pip" ] || python3 -m venv "$dir/venv"
"$python" -m pip install --quiet --disable-pip-version-check -r "$here/requirements.txt"
PATH=$dir/venv/bin:$PATH "$python" -m grpc_tools.protoc -I "$here/../../protocol" \
	--python_out="$dir/app" --grpc_python_out="$dir/app" --mypy_out="quiet:$dir/app" --mypy_grpc_out="quiet:$dir/app" plugin.proto
cp "$here/sort_plugin.py" "$dir/app"
"$python" -m zipapp "$dir/app" --main sort_plugin:main --python "$python" --output "$dir/bulkhead-plugin-sort"
