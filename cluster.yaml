# A Ray cluster on your own machines, over ssh. From this folder: ray up cluster.yaml
# Each machine needs Linux, rsync and the same python3 (3.11 or later, with venv). See docs/cluster.md.
cluster_name: islands

# Edit these addresses and this login, and nothing else.
provider:
  type: local
  head_ip: 192.0.2.10
  worker_ips: [192.0.2.11, 192.0.2.12]
auth:
  ssh_user: ubuntu
  ssh_private_key: ~/.ssh/islands_key  # without a passphrase; Ray copies it to the head

# Ray makes a token in ~/.ray/auth_token here, and gives it to every machine.
auth_mode: token

file_mounts:
  ~/.islands/source/islands: islands
  ~/.islands/source/evaluators: evaluators
  ~/.islands/source/rules: rules
  ~/.islands/source/pyproject.toml: pyproject.toml
  ~/.islands/source/README.md: README.md
  ~/.islands/wheels: .wheels
rsync_exclude: [__pycache__]

setup_commands:
  - test -x ~/.islands/venv/bin/pip || python3 -m venv ~/.islands/venv
  # With wheels in .wheels/, nothing is downloaded.
  - >-
    if ls ~/.islands/wheels/*.whl >/dev/null 2>&1; then export PIP_NO_INDEX=1 PIP_FIND_LINKS=~/.islands/wheels; fi;
    cd ~/.islands/source && ~/.islands/venv/bin/pip install --quiet --no-compile ".[cluster]"
  # Ray gives its agents only seconds to start, which on a busy machine is too few to compile them too.
  - ~/.islands/venv/bin/python -c "import ray.dashboard.agent, ray.dashboard.modules.reporter.reporter_agent"
  # Ray's commands must find this Python. Your own logins, which run no command, keep theirs.
  - >-
    grep -qs .islands/venv ~/.bashrc ||
    printf '\n%s\n' '[ -z "$BASH_EXECUTION_STRING" ] || PATH=~/.islands/venv/bin:$PATH' >> ~/.bashrc

# The third word of SSH_CONNECTION is the address that ssh reached, on a machine that has several.
head_start_ray_commands:
  - ray stop
  # Autoscaler v2 never starts the workers of this provider. Without the URL, Ray posts usage once even so.
  - >-
    ulimit -n $(ulimit -Hn); set -- $SSH_CONNECTION;
    RAY_enable_autoscaler_v2=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
    ray start --head --port=6379 --node-ip-address=$3 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - >-
    ulimit -n $(ulimit -Hn); set -- $SSH_CONNECTION;
    ray start --address=$RAY_HEAD_IP:6379 --node-ip-address=$3 --disable-usage-stats
  # `ray down` stops only the head. This stops the worker when it does.
  - setsid --fork python -m islands.cluster.watchdog $RAY_HEAD_IP 6379 </dev/null >/dev/null 2>&1; sleep 1
