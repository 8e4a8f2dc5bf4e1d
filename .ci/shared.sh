# What each script starts with, from the project's root.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Every build and install uses one folder, so that dependencies are not compiled again for each.
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}
export PIP_DISABLE_PIP_VERSION_CHECK=1 CI_STARTED=${CI_STARTED:-$EPOCHSECONDS}

step() { printf '\n== %s (%s s)\n' "$1" $((EPOCHSECONDS - CI_STARTED)); }

fail() {
  echo "$1" >&2
  exit 1
}

# Runs a command in a new folder outside the checkout, which holds only a copy of the samples.
elsewhere() (
  folder=$(mktemp -d -p "$scratch")
  cp -r samples "$folder"
  cd "$folder"
  "$@"
)

# The main job, by the command in this folder of programs.
check_command() {
  "$1/daymark" find --model samples/sign.jpg samples/streets --draw found --json >found.json
  test -s found/street-1.found.jpg
  [[ $(grep -c '"landmark":"sign"' found.json) == 3 ]] || fail "the sign is not found in three streets"
  "$1/daymark" learn --from samples/buildings.csv >/dev/null
  [[ $("$1/daymark" identify samples/visitor.jpg --json) == *'"status":"identified"'* ]] || fail "nothing is identified"
}

# Installs a wheel or URL into a new environment with nothing else in it, and runs the main job both ways.
check_pip_install() {
  local environment
  environment=$(mktemp -d -p "$scratch")
  python3 -m venv "$environment"
  elsewhere "$environment/bin/pip" install --quiet "$1"
  elsewhere check_command "$environment/bin"
  elsewhere "$environment/bin/python" -c '
import daymark
assert len(daymark.learn("samples/sign.jpg").find("samples/streets/street-2.jpg")) == 2'
}
