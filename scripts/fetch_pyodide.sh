#!/usr/bin/env bash
# Assemble a Pyodide folder for `stillmesh build --pyodide`, with npm and pip: the runtime and NumPy.
# Usage: scripts/fetch_pyodide.sh [FOLDER], by default .cache/pyodide. PYTHON names the interpreter.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
folder=${1:-$root/.cache/pyodide}
version=$(sed -n 's/^PYODIDE_VERSION = "\(.*\)"$/\1/p' "$root/src/stillmesh/cli/site/runtime.py")
# The npm package has no wheels, and this is the first NumPy release to publish one for wasm.
numpy=2.6.0rc1
python=${PYTHON:-python3}
if [[ -z ${PYTHON:-} && -x $root/.venv/bin/python ]]; then python=$root/.venv/bin/python; fi

stamp="pyodide $version, numpy $numpy"
if [[ -f $folder/versions.txt && $(<"$folder/versions.txt") == "$stamp" ]]; then exit 0; fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
(cd "$work" && npm pack --loglevel=error "pyodide@$version" >/dev/null && tar -xzf pyodide-*.tgz)
"$python" - "$work/package" "$numpy" <<'PYTHON'
import hashlib, json, pathlib, subprocess, sys

folder, version = pathlib.Path(sys.argv[1]), sys.argv[2]
path = folder / "pyodide-lock.json"
lock = json.loads(path.read_bytes())
subprocess.run(
    [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:",
     f"--platform=pyemscripten_{lock['info']['abi_version']}_wasm32",
     f"--python-version={lock['info']['python']}", f"--dest={folder}", f"numpy=={version}"],
    check=True,
)
(wheel,) = folder.glob("numpy-*.whl")
digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
lock["packages"]["numpy"].update(file_name=wheel.name, version=version, sha256=digest)
path.write_text(json.dumps(lock))
PYTHON

mkdir -p "$folder"
cp "$work"/package/{pyodide.mjs,pyodide.asm.*,python_stdlib.zip,pyodide-lock.json,*.whl} "$folder"
echo "$stamp" >"$folder/versions.txt"  # last, so that an interrupted run is done again
echo "$folder: $stamp"
