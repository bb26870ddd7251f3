#!/usr/bin/env bash
# Installs whichever of the real servers is missing: PostgreSQL and Chromium from Debian, OpenSearch from conda-forge.
set -euo pipefail

packages=()
compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || command -v initdb >/dev/null || packages+=(postgresql)
command -v chromium >/dev/null || packages+=(chromium)
if ((${#packages[@]})); then
  sudo=$( ((EUID == 0)) || echo sudo)
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null
fi

# Outside the checkout, because under root the server runs as `nobody`, who may not be able to reach it.
opensearch=${OPENSEARCH_PREFIX:-/var/tmp/forwarder-opensearch}
if [[ ! -e $opensearch/installed ]]; then
  command -v micromamba >/dev/null || { echo "OpenSearch is installed with micromamba. Install that first." >&2; exit 1; }
  micromamba create --quiet --yes --always-copy --prefix "$opensearch" --override-channels -c conda-forge opensearch=3.5.0
  mkdir -p "$opensearch"/libexec/opensearch/{plugins,extensions,logs}
  chmod -R a+rX "$opensearch"
  chmod 1777 "$opensearch/libexec/opensearch/logs"
  touch "$opensearch/installed"
fi
