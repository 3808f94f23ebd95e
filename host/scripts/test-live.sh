#!/usr/bin/env bash
# test-live.sh [GO TEST FLAG...] runs the tests that need a real llama.cpp and a real Ollama.
# LOCAL_MODEL is the model that makes an edit. A tiny one serves where only the server is tested.
set -euo pipefail
. "$(dirname "$0")/common.sh"

model=${LOCAL_MODEL:-$small_model}
tiny=HuggingFaceTB/SmolLM2-135M-Instruct

plan=$(plan_program llama-server llama.cpp && plan_program ollama ollama && plan_model $tiny && plan_model "$model")
[ -z "$plan" ] || say "This will:"$'\n'"$plan"
get_program llama-server llama.cpp
get_program ollama ollama
get_model $tiny
get_model "$model"

LIVE_MODEL=$(realpath "$(model_file "$model")") LIVE_TINY_MODEL=$(model_file $tiny) \
	go -C "$(dirname "$0")/.." test -tags live -count 1 -timeout 60m -parallel 1 -v -run '^TestLive' "$@" ./e2e
