#!/usr/bin/env bash
# Generate the README's images from simulated participants.
source "$(dirname "$0")/setup.sh"
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
uv run dbayes demo --data "$temporary_directory/demo" | cat
uv run dbayes replay "$temporary_directory/demo" --participant sim003 --task estimation --trial 3 --out docs/images/estimation.gif
uv run dbayes replay "$temporary_directory/demo" --participant sim003 --task decision --trial 8 --out docs/images/decision.gif
# Remove the report's sections before the decision models.
sed '/<header>/,/<h2 id="models"/{/<h2 id="models"/!d}' "$temporary_directory/demo/results/report.html" >"$temporary_directory/decisions.html"
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync)
[ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
chromium "${flags[@]}" --user-data-dir="$temporary_directory/browser" --hide-scrollbars --window-size=1280,1100 \
    --screenshot="$PWD/docs/images/report.png" "file://$temporary_directory/decisions.html" 2>/dev/null
