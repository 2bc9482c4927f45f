# The demo's operator. It runs all three jobs on the sites in "$1", waiting for them to enrol.
set -eu
rules=$(python -c "from importlib.resources import files; print(files('fedpm.demo') / 'rules.toml')")
fedpm job measure --dir data --sites "$1" --wait 600 --rules "$rules" --out results/measure
fedpm job discover --dir data --sites "$1" --wait 600 --out results/discover
fedpm job train --dir data --sites "$1" --wait 600 --out results/train
echo "Open report.html in out/compose/measure, out/compose/discover and out/compose/train."
