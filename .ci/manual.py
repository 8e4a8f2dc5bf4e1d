#!/usr/bin/env python3
"""Runs the shell examples of the README and the docs, each page in a new folder that holds a copy of the samples.

python3 .ci/manual.py target/release/daymark
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent

# Examples that build or install, which the other checks cover, or that need a machine, folder or data of the reader's.
ELSEWHERE = re.compile(r"\b(cargo|pip|maturin|createdb|python3?)\b|example\.org|\$KIT|~/|/usr/")

# The server goes on in the background, on a free port, and the next command waits for it.
SERVE = """daymark serve --listen 127.0.0.1:{port} & trap "kill $!" EXIT
curl --retry 30 --retry-connrefused --retry-delay 1 http://127.0.0.1:{port}/v1/openapi.json >/dev/null"""
PREAMBLE = 'curl() { command curl --silent --show-error --fail --noproxy 127.0.0.1 "$@"; }'


def script(page: Path) -> str:
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    commands = "".join(block for block in blocks if not ELSEWHERE.search(block)).replace(":8080", f":{port}")
    return re.sub(r"^daymark serve\b.*", SERVE.format(port=port), commands, flags=re.MULTILINE)


def main() -> None:
    path = f"{Path(sys.argv[1]).resolve().parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "DAYMARK_TOKEN": "a-token-for-the-manual"}
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        if commands := script(page):
            with tempfile.TemporaryDirectory() as folder:
                shutil.copytree(ROOT / "samples", Path(folder, "samples"))
                bash = ["bash", "-eux", "-c", f"{PREAMBLE}\n{commands}"]
                done = subprocess.run(bash, cwd=folder, env=environment, capture_output=True, text=True, check=False)
            if done.returncode:
                sys.exit(f"{page.name}:\n{done.stderr}")
            print(f"{page.name}: its examples run")


if __name__ == "__main__":
    main()
