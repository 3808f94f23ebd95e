# Shared by run.sh and test-live.sh: gets programs and models, and starts servers.
# Written for Bash 3.2, which macOS ships.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/bulkhead/local
hub=${HF_ENDPOINT:-https://huggingface.co}
# Weak, but able to call a tool.
small_model=HuggingFaceTB/SmolLM2-1.7B-Instruct
scratch=$(mktemp -d)
server=
# Last, so that the user's own programs win.
PATH=$PATH:$cache/llama.cpp/bin:$cache/ollama/bin

trap 'stop_server; rm -rf "$scratch"' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP

say() { printf '%s\n' "$*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }
make_cache() { (umask 077 && mkdir -p "$cache"); }

# installer PACKAGE sets the array `install` to the command that installs it here.
# Managers that need no administrator come first.
installer() {
	local conda sudo=sudo
	[ "$(id -u)" != 0 ] || sudo='env'
	install=()
	have brew && install=(brew install "$1") && return
	for conda in micromamba mamba conda; do
		have $conda && install=("$conda" create -y -p "$cache/$1" --override-channels -c conda-forge "$1") && return
	done
	if have apt-get && apt-cache pkgnames "$1" | grep -xF "$1" >/dev/null; then
		install=("$sudo" apt-get install -y "$1")
	elif have dnf; then
		install=("$sudo" dnf install -y "${1/./-}")
	elif have pacman; then
		install=("$sudo" pacman -S --needed --noconfirm "${1/./-}")
	else
		die "No package manager here has $1. Install it yourself, or install Homebrew or micromamba, and try again."
	fi
}

# plan_program PROGRAM PACKAGE prints what get_program would do.
plan_program() {
	have "$1" && return
	installer "$2"
	echo "  install $2: ${install[*]}"
}

get_program() {
	have "$1" && return
	installer "$2"
	make_cache
	"${install[@]}" >&2 && have "$1" || die "Could not install $2. Put $1 on your PATH, and try again."
}

# A model is a GGUF file here, OWNER/REPO/FILE.gguf on the hub, or OWNER/REPO with one safetensors file.
model_file() {
	if [ -f "$1" ]; then
		printf '%s\n' "$1"
	else
		local name=${1//\//--}
		printf '%s\n' "$cache/${name%.gguf}.gguf"
	fi
}

# plan_model MODEL prints what get_model would do.
plan_model() {
	[ ! -f "$(model_file "$1")" ] || return 0
	case $1 in
	/* | .* | \~*) die "There is no model file $1." ;;
	*/*/*.gguf) echo "  download $hub/$1 to $cache" ;;
	*/*/* | *.gguf) die "There is no model file $1. Name a GGUF file, OWNER/REPO/FILE.gguf or OWNER/REPO." ;;
	*/*) echo "  download $hub/$1 to $cache, and convert it with Ollama" ;;
	*) die "$1 is not a model. Name a GGUF file, OWNER/REPO/FILE.gguf or OWNER/REPO." ;;
	esac
}

# refused OWNER/REPO/FILE.gguf succeeds if the file is not here and the hub will not give it.
refused() {
	local path=${1#*/*/}
	[ ! -f "$(model_file "$1")" ] &&
		[[ $(curl --silent --head --location --max-time 20 --output /dev/null --write-out '%{http_code}' "$hub/${1%/"$path"}/resolve/main/$path") == 40[134] ]]
}

get_model() {
	local file
	file=$(model_file "$1")
	[ ! -f "$file" ] || return 0
	make_cache
	case $1 in
	*.gguf)
		local path=${1#*/*/}
		download "${1%/"$path"}" "$path" "$file"
		;;
	*) convert "$1" "$file" ;;
	esac
}

# download REPO PATH FILE goes on where an earlier try stopped.
download() {
	[ ! -f "$3" ] || return 0
	have curl || die "Downloading needs curl. Install it, and try again."
	say "$1/$2"
	curl --fail --location --retry 3 --continue-at - --progress-bar --output "$3.part" "$hub/$1/resolve/main/$2" ||
		die "Could not download $1/$2. Try again, or name a GGUF file or another model, as in: LOCAL_MODEL=$small_model"
	mv "$3.part" "$3"
}

# convert REPO FILE uses Ollama, whose converter needs no Python.
convert() {
	local source=${2%.gguf}.source name blob options=(--output-tensor-type q8_0)
	mkdir -p "$source"
	for name in config.json tokenizer.json tokenizer_config.json model.safetensors; do
		download "$1" $name "$source/$name"
	done
	say "Converting $1."
	OLLAMA_HOST=127.0.0.1:0 OLLAMA_MODELS=$source/store HOME=$scratch start_server 'Listening on ' ollama serve
	echo "FROM ." >"$source/Modelfile"
	(cd "$source" && OLLAMA_HOST=$address ollama create converted) >"$scratch/log" 2>&1 || die "Ollama could not convert $1: $(tail -n 1 "$scratch/log")"
	blob=$(OLLAMA_HOST=$address ollama show converted --modelfile | sed -n 's/^FROM //p')
	stop_server
	# Ollama does not recognise this family's way of splitting text.
	case $1 in *SmolLM*) options+=(--override-kv tokenizer.ggml.pre=str:smollm) ;; esac
	llama-quantize "${options[@]}" "$blob" "$2.part" Q8_0 >"$scratch/log" 2>&1 || die "Could not quantise $1: $(tail -n 1 "$scratch/log")"
	mv "$2.part" "$2"
	rm -rf "$source"
}

# start_server WORDS COMMAND... waits until the log has the words and an address, and sets `address`.
start_server() {
	local words=$1 log=$scratch/server.log
	shift
	: >"$log"
	# In a process group of its own, so that Ctrl+C in Bulkhead does not reach it.
	set -m
	"$@" </dev/null >"$log" 2>&1 &
	server=$!
	set +m
	until address=$(sed -n "s|.*$words\(http://\)\{0,1\}\(127.0.0.1:[0-9]*\).*|http://\2|p" "$log" | tail -n 1) && [ -n "$address" ]; do
		kill -0 "$server" 2>/dev/null || die "$1 stopped while starting:"$'\n'"$(tail -n 8 "$log")"
		sleep 0.2
	done
}

stop_server() {
	[ -n "$server" ] || return 0
	kill "$server" 2>/dev/null || true
	wait "$server" 2>/dev/null || true
	server=
}
