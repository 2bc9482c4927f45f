# The demo's site "$1". At its first start it generates its own log and enrols.
set -eu
if [ ! -e data/site.toml ]; then
  python - "$1" <<'PYTHON'
import sys
from fedpm.demo.generator import generate_sites

generate_sites()[sys.argv[1]].write_csv("data/log.csv")
PYTHON
  fedpm client join invite/site.invite --dir data --log data/log.csv
  # So that the one report of the demo shows how the sites differ.
  sed -i 's/^show_own_figures = false/show_own_figures = true/' data/policy.toml
fi
exec fedpm client start --dir data
