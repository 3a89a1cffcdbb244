# Sourced by pilot.sh and test.sh. It installs only uv and the missing Debian packages.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

install_missing_packages() {
    command -v apt-get >/dev/null || return 0
    local missing=() sudo_prefix=() package
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q "ok installed" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]}"
    [ "$(id -u)" = 0 ] || sudo_prefix=(sudo)
    "${sudo_prefix[@]}" apt-get update -qq
    "${sudo_prefix[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_missing_packages libgl1 libglu1-mesa libgl1-mesa-dri libfontconfig1 libportaudio2

export PATH="$PATH:$PWD/.tools/bin"
# Install into the checkout, because Debian's Python is externally managed and rejects pip installs.
command -v uv >/dev/null || python3 -m pip install --quiet --disable-pip-version-check --root-user-action ignore --target .tools uv
