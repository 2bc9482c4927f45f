# The demo's operator. It runs both jobs on the sites in "$1", waiting for them to enrol.
set -eu
fedpm job discover --dir data --sites "$1" --wait 600 --out results/discover
fedpm job train --dir data --sites "$1" --wait 600 --out results/train
echo "Open out/compose/discover/report.html and out/compose/train/report.html."
