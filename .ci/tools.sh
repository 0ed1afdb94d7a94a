# Sourced by .ci/run and by each suite. Every function installs something only
# if it is missing, under $tools or from the system's packages.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/weft-ci
mkdir -p "$tools/bin"
export PATH="$tools/bin:$PATH"

# need_debian PACKAGE...
need_debian() {
  dpkg -s "$@" >/dev/null 2>&1 && return
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# need_python REQUIREMENT... installs into a virtual environment, and puts that on PATH.
need_python() {
  [ -x "$tools/venv/bin/pip" ] || python3 -m venv "$tools/venv"
  export PATH="$tools/venv/bin:$PATH"
  pip install --quiet --disable-pip-version-check "$@"
}

# need_conda PROGRAM PACKAGE takes one program from conda-forge.
need_conda() {
  [ -x "$tools/bin/$1" ] && return
  [ -x "$tools/conda/$2/bin/$1" ] || micromamba create --quiet -y -p "$tools/conda/$2" -c conda-forge "$2" >/dev/null
  ln -sf "$tools/conda/$2/bin/$1" "$tools/bin/$1"
}

# need_go PACKAGE@VERSION
need_go() { GOBIN="$tools/bin" go install "$1"; }

# need_hadoop installs what e2e/hadoop needs to fetch and run Hadoop.
need_hadoop() {
  command -v javac >/dev/null || need_debian default-jdk-headless
  command -v mvn >/dev/null || need_debian maven
}
