# The demo's coordinator. At its first start it sets itself up and invites the sites in "$@".
set -eu
if [ ! -e data/server.toml ]; then
  fedpm server init --dir data --host "$FEDPM_HOST" --port "$FEDPM_PORT" \
    --operator-port "$FEDPM_OPERATOR_PORT" --console-port "$FEDPM_CONSOLE_PORT" \
    --console-listen 0.0.0.0 --console-url "https://127.0.0.1:$FEDPM_CONSOLE_PORT"
fi
for site in "$@"; do
  if [ ! -e "invites/$site/site.invite" ]; then
    fedpm server invite "$site" --dir data --out "invites/$site/site.invite"
  fi
done
exec fedpm server start --dir data
