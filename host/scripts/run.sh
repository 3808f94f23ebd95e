#!/usr/bin/env bash
# run.sh BIN_DIR [ARGUMENT...] starts Bulkhead on the server in the user's settings, on one
# that is running on this machine or, with neither, on a llama.cpp that it sets up.
# LOCAL_MODEL chooses the model for that llama.cpp, and skips the search.
set -euo pipefail
. "$(dirname "$0")/common.sh"

# Trained for tool calls, quick on a CPU since it does not think aloud, and under Apache 2.0.
default_model=unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf
default_size="2.5 GB"
window=16384

bulkhead=${1:?usage: run.sh BIN_DIR [ARGUMENT...]}/bulkhead
shift

# start leaves Ctrl+C to Bulkhead, and exits as it does.
start() {
	trap : INT
	"$bulkhead" "$@"
	exit
}

if [ -z "${LOCAL_MODEL:-}" ]; then
	settings=$("$bulkhead" config explain url --json 2>"$scratch/log") || die "$(cat "$scratch/log")"
	case $settings in *'"in_force":true'*) start "$@" ;; esac

	found=$("$bulkhead" scan --json 2>/dev/null | sed -n 's/^{"url":"\([^"]*\)".*"models":\["\([^"]*\)".*/\1 \2/p')
	if read -r url model <<<"$found" && [ -n "$model" ]; then
		say "Using $model at $url. To choose another, run: $bulkhead setup"
		BULKHEAD_URL=$url BULKHEAD_MODEL=${BULKHEAD_MODEL:-$model} start "$@"
	fi
	say "No model server with a model is running on this machine."
fi

model=${LOCAL_MODEL:-$default_model}
# A company's mirror may hold only some models.
if [ -z "${LOCAL_MODEL:-}" ] && refused "$model"; then
	say "$hub does not serve $model here, so the weaker $small_model stands in."
	model=$small_model
fi
file=$(model_file "$model")
[[ -f $file || $model == *.gguf ]] && converts=false || converts=true
plan=$(plan_program llama-server llama.cpp && plan_model "$model" && { ! $converts || plan_program ollama ollama; })
if [ -n "$plan" ]; then
	say "This will:"$'\n'"$plan"
	[[ -f $file || $model != "$default_model" ]] || say "The model takes $default_size on disk and about 6 GB of memory."
	if [ -t 0 ]; then
		read -r -p "Go on? [Y/n] " answer
		case $answer in "" | [Yy]*) ;; *) die "Nothing was changed." ;; esac
	fi
fi
get_program llama-server llama.cpp
! $converts || get_program ollama ollama
get_model "$model"

say "Starting llama.cpp with $(basename "$file")."
# Without a key, any web page or other user of this machine could use the server.
key=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
LLAMA_API_KEY=$key start_server 'listening on ' llama-server --model "$file" --ctx-size $window --parallel 1 --jinja --host 127.0.0.1 --port 0
BULKHEAD_URL=$address BULKHEAD_MODEL=$(basename "$file") BULKHEAD_API_KEY=$key start "$@"
