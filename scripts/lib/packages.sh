# shellcheck shell=bash disable=SC2034 # scripts/setup reads the lists
# Installs Debian's packages and conda-forge's programs.

LIBRARY_PACKAGES=(
  libabsl-dev libarchive-dev libbz2-dev libc-ares-dev libfmt-dev libgrpc++-dev libgrpc-dev
  libhttp-parser-dev libjson-c-dev libmsgpack-cxx-dev libnghttp2-dev libpcre2-dev libprotobuf-dev
  libre2-dev libssl-dev libutf8proc-dev libyaml-cpp-dev libyaml-dev rapidjson-dev zlib1g-dev
)
BUILD_PACKAGES=(
  ca-certificates ccache cmake debian-archive-keyring dpkg-dev g++ git libgmock-dev libgtest-dev
  make ninja-build pkg-config protobuf-compiler zip "${LIBRARY_PACKAGES[@]}"
)
# None of these has a service. libwrap0 is for sshd, which unpack_server provides.
TEST_PACKAGES=(
  gnupg libgnutls30 libnss-wrapper libwrap0 microsocks openssh-client openssl tinyproxy-bin
)
LINT_PACKAGES=(clang-22 clang-format-22 clang-tidy-22 shellcheck)

# flux and kustomize are the references that our output must equal, so their versions are exact.
CONDA_PACKAGES=(
  flux=2.8.8 kustomize=5.8.1 terraform=1.15 opentofu=1.11
  age etcd gitea go-sops kubernetes-client=1.34 kubernetes-server=1.34
  python=3.11 mypy pytest pytest-xdist pyyaml ruff
)

# The other providers that examples/ use, so that no test needs a Terraform registry.
EXAMPLE_PROVIDERS=(terraform-provider-github terraform-provider-tls)

# JGit, and an OpenSSH that is new enough to penalise clients and to have post-quantum key exchange.
GIT_HOST_TOOLS=(jgit=7 openjdk=21 openssh=10)

# These are large, and only tests that run with Flux's real controllers use them.
REAL_CONTROLLER_TOOLS=(cosign=3 minio-server)

install_debian_packages() {
  command -v dpkg-query >/dev/null ||
    die "set-up knows only Debian 12. docs/development.md lists what to install elsewhere."
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  step "Installing Debian packages: ${missing[*]}"
  # An unrelated, broken source makes the update fail; the install says if that matters.
  quietly as_root apt-get update || true
  quietly as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

find_conda() {
  local candidate
  for candidate in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
    [[ -n $candidate ]] && command -v "$candidate" && return
  done
  return 1
}

# conda_holds FOLDER PACKAGE...
conda_holds() { stamp_matches "$FLUX_DEV_CACHE/$1.stamp" "${*:2}"; }

require_conda_program() {
  find_conda >/dev/null ||
    die "micromamba, mamba or conda is needed to install Terraform, OpenTofu, kube-apiserver and" \
      "flux, and none is on PATH. Install one (https://mamba.readthedocs.io) and run this again."
}

require_conda() {
  conda_holds tools "${CONDA_PACKAGES[@]}" && conda_holds providers "${EXAMPLE_PROVIDERS[@]}" &&
    conda_holds git-hosts "${GIT_HOST_TOOLS[@]}" && return
  require_conda_program
}

# install_from_conda FOLDER PACKAGE...
install_from_conda() {
  conda_holds "$@" && return
  local prefix=$FLUX_DEV_CACHE/$1
  shift
  step "Installing programs from conda-forge: $*"
  rm -rf "$prefix" "$prefix.stamp"
  quietly "$(find_conda)" create --yes --prefix "$prefix" \
    --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix.stamp"
}

# unpack_server PACKAGE PATH
# Installing the package would start a system-wide service, and enable it at boot. The tests need
# only the program, so it is taken out of the package and none of the package's scripts run.
unpack_server() (
  package=$1 path=$2 program=${2##*/}
  [[ -x $TOOLS_BIN/$program ]] && return
  step "Unpacking $program from Debian's $package"
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || return
  if ! apt-get download "$package" >/dev/null 2>&1; then
    quietly as_root apt-get update || true
    quietly apt-get download "$package"
  fi
  dpkg-deb --extract "$package"_*.deb .
  install "$path" "$TOOLS_BIN/$program"
)

install_tools() {
  install_from_conda tools "${CONDA_PACKAGES[@]}"
  install_from_conda providers "${EXAMPLE_PROVIDERS[@]}"
  # In a folder of their own, so that their ssh does not hide Debian's.
  install_from_conda git-hosts "${GIT_HOST_TOOLS[@]}"
  unpack_server openssh-server usr/sbin/sshd
  unpack_server docker-registry usr/bin/docker-registry
}

install_linters() {
  conda_holds linters actionlint || require_conda_program
  install_from_conda linters actionlint
}

# They have a folder of their own, so that asking for them does not install the other tools again.
install_real_controller_tools() {
  conda_holds extras "${REAL_CONTROLLER_TOOLS[@]}" || require_conda_program
  install_from_conda extras "${REAL_CONTROLLER_TOOLS[@]}"
  local program
  for program in cosign minio; do
    [[ -x $TOOLS_BIN/$program ]] || ln -sf "../../extras/bin/$program" "$TOOLS_BIN/$program"
  done
}
