# dist.sh runs nfpm in the folder that becomes the archive.
name: bulkhead
arch: ${ARCH}
version: ${VERSION}
section: devel
priority: optional
maintainer: ${MAINTAINER}
license: MIT
description: |-
  terminal coding agent for models that you run yourself
  Every tool is a separate, jailed plugin. Commands run in a sandbox, and each
  turn can be undone.
depends:
  - ${LIBC}
recommends:
  - ca-certificates
  - git
contents:
  # Bulkhead finds its plugins beside its own resolved path.
  - {src: bin, dst: /usr/lib/bulkhead, type: tree}
  - {src: ../lib/bulkhead/bulkhead, dst: /usr/bin/bulkhead, type: symlink, file_info: {mode: 0777}}
  - {src: man/man1/*, dst: /usr/share/man/man1/}
  - {src: completions/bulkhead.bash, dst: /usr/share/bash-completion/completions/bulkhead}
  - {src: completions/_bulkhead, dst: /usr/share/zsh/vendor-completions/_bulkhead}
  - {src: completions/bulkhead.fish, dst: /usr/share/fish/vendor_completions.d/bulkhead.fish}
  - {src: LICENSE, dst: /usr/share/doc/bulkhead/copyright}
  - {src: THIRD-PARTY.txt, dst: /usr/share/doc/bulkhead/THIRD-PARTY.txt}
  - {src: docs, dst: /usr/share/doc/bulkhead/docs, type: tree}
  - {src: sbom, dst: /usr/share/doc/bulkhead/sbom, type: tree}
