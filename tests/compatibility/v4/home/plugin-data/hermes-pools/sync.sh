# Written by `hermes-pools bridge schedule --system`.
export HOME=/home/sample
export HERMES_HOME=/home/sample/hermes
export PATH=/home/sample/bin:/usr/bin:/usr/bin:/bin
exec /opt/hermes-pools/bin/python -P -m hermes_pools -p default bridge sync --all --fix --quiet
