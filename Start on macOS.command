#!/bin/sh
# Double-click this to install dbayes for this user and start the pilot. Do it again after an update.
cd "$(dirname "$0")" || exit
export PATH="$HOME/.local/bin:$PATH"
command -v uv >/dev/null || curl -LsSf https://astral.sh/uv/install.sh | sh
echo "Installing dbayes. The first time, this takes a few minutes."
if ! uv tool install --python 3.11 --reinstall-package dbayes .; then
    echo "dbayes could not be installed. Check the internet connection, and read the message above."
    exit 1
fi
uv tool update-shell >/dev/null 2>&1
dbayes pilot
echo
echo "You can now type commands here or in any new terminal. The next one is: dbayes calibrate"
exec "${SHELL:-sh}"
