# shellcheck shell=bash
# What the trials share: one agent stops and another carries on, an upgrade, and ways to check.
# A trial defines `baton`, to run the installed program in the project.

set -euo pipefail
source installers/needs.sh

# begin NAME: empties the trial's folder, $scratch.
begin() {
  scratch=$PWD/target/trials/$1
  rm -rf "$scratch"
  mkdir -p "$scratch/home"
}

# package PATTERN: the newest such file in dist/, once its checksum has been checked.
package() {
  local file
  file=$(find "$PWD/dist" -name "$1" -printf '%T@ %p\n' | sort -n | tail -1 | cut -d' ' -f2-)
  [[ -n $file ]] || fail "There is no dist/$1. Run installers/build first."
  (cd dist && grep -F "  ${file##*/}" SHA256SUMS | sha256sum --check --quiet) >&2 || fail "$file has changed."
  echo "$file"
}

# in_project COMMAND...: with the scratch home, and no way to the person's data or keychain.
in_project() {
  env --ignore-environment --chdir "$scratch/home/shop" HOME="$scratch/home" PATH=/usr/bin:/bin \
    DBUS_SESSION_BUS_ADDRESS="unix:path=$scratch/no-bus" "$@"
}

# make_project HOME
make_project() {
  mkdir -p "$1/.baton" "$1/shop"
  echo 'port = 0' >"$1/.baton/config.toml"
  echo '# Shop' >"$1/shop/README.md"
  git -C "$1/shop" init --quiet
  git -C "$1/shop" add .
  git -C "$1/shop" -c user.name=Trial -c user.email=trial@example.invalid -c commit.gpgsign=false \
    commit --quiet --message Start
}

passed() { say "  ok: $*"; }

# expect TEXT PART
expect() { [[ $1 == *"$2"* ]] || fail "Expected \"$2\" in: $1"; }

# eventually COMMAND...: emulators are slow.
eventually() {
  local deadline=$((SECONDS + 600))
  until "$@" >/dev/null; do
    ((SECONDS < deadline)) || fail "Never came true: $*"
    sleep 1
  done
}

status_is() { baton call status '{}' | jq --exit-status "$1" >/dev/null; }

# connect AGENT: starts `baton mcp`, as a client does.
connect() {
  coproc SHIM { baton mcp --agent "$1"; }
  request initialize '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"trial","version":"1"}}'
  echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&"${SHIM[1]}"
}

# request METHOD PARAMETERS: leaves the answer in $reply.
request() {
  echo "{\"jsonrpc\":\"2.0\",\"id\":$((++requests)),\"method\":\"$1\",\"params\":$2}" >&"${SHIM[1]}"
  read -r -t 600 -u "${SHIM[0]}" reply || fail "No answer to $1 $2"
  jq --exit-status '.result and (.result.isError | not)' <<<"$reply" >/dev/null || fail "Refused: $reply"
}
requests=0

tool() { request tools/call "{\"name\":\"$1\",\"arguments\":$2}"; }

disconnect() {
  local input=${SHIM[1]} shim=${SHIM_PID:?}
  exec {input}>&-
  wait "$shim"
}

hands_work_over() {
  connect claude
  tool session_checkpoint '{"session_id":"login","objective":"Rate-limit the login","token_budget":500,"next_action":"Return Retry-After"}'
  tool store_fact '{"entity":"office","key":"pet","value":"The dog sleeps under the desk"}'
  tool store_fact '{"entity":"billing","key":"cycle","value":"Invoices go out every month"}'
  disconnect
  connect codex
  tool resume '{}'
  expect "$reply" claude
  expect "$reply" 'Return Retry-After'
  disconnect
  baton verify >/dev/null
  passed "claude checkpoints, and codex resumes"
}

searches_by_meaning() {
  eventually status_is '.model and .pending_vectors == 0'
  expect "$(baton memory search puppy napping)" 'The dog sleeps'
  passed "search goes by meaning, with $(baton status --json | jq --raw-output .model)"
}

main_job() {
  hands_work_over
  searches_by_meaning
  expect "$(baton ui --no-open)" http://127.0.0.1
  passed "the screens are inside"
}

# upgrades_under_a_client PROGRAM INSTALL...: makes the installed program an older one, by putting zeros for the version
# in it, connects to that, and installs again. An optimised program has copies of its version that this misses, so a
# daemon is known by its process.
upgrades_under_a_client() {
  local version older daemon
  version=$(baton status --json | jq --raw-output .version)
  older=$(tr 1-9 0 <<<"$version")
  baton stop >/dev/null
  perl -0777 -i -pe "s/\\Q$version\\E/$older/g" "$1"
  connect codex
  tool resume '{}'
  daemon=$(baton status --json | jq .pid)

  "${@:2}"
  tool store_fact '{"entity":"upgrade","key":"before","value":"Told to the old daemon"}'
  status_is ".pid != $daemon" || fail "The new program did not replace the old daemon."
  tool query_facts '{"entity":"upgrade"}'
  expect "$reply" 'Told to the old daemon'
  baton stop >/dev/null
  tool resume '{}'
  daemon=$(baton status --json | jq .pid)
  status_is ".pid == $daemon" || fail "The old client started an old daemon."
  disconnect
  passed "a client of $older works through the upgrade to $version, and can start the new daemon"
}

# removal_keeps_the_data PROGRAM REMOVE INSTALL
removal_keeps_the_data() {
  "$2"
  [[ ! -e $1 ]] || fail "$1 is still there."
  "$3"
  expect "$(baton resume)" 'Return Retry-After'
  baton stop >/dev/null
  passed "removal keeps the data"
}
