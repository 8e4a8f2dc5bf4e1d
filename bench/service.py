"""What the benchmarks of `daymark serve` share: a server process on loopback, and a client for it."""

import json
import os
import subprocess
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

PROJECT = Path(__file__).parent.parent
DAYMARK = os.environ.get("DAYMARK", str(PROJECT / "target/release/daymark"))
FORM = {"Content-Type": "multipart/form-data; boundary=part"}


def daymark(catalog: str, *arguments: str | Path) -> list[Any]:
    """Runs a command, and gives its JSON lines."""
    command = [DAYMARK, *arguments, "--json", "--catalog", catalog]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [json.loads(line) for line in printed.splitlines()]


def form(parts: list[tuple[str, bytes]]) -> bytes:
    head = '--part\r\nContent-Disposition: form-data; name="{}"\r\n\r\n'
    return b"".join(head.format(name).encode() + content + b"\r\n" for name, content in parts) + b"--part--\r\n"


class Server:
    """A running `daymark serve`, which is killed at the end of a `with` block."""

    def __init__(self, catalog: str) -> None:
        command = [DAYMARK, "serve", "--json", "--listen", "127.0.0.1:0", "--catalog", catalog]
        environment = {name: value for name, value in os.environ.items() if name != "DAYMARK_TOKEN"}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)
        assert self.process.stdout
        started = json.loads(self.process.stdout.readline())
        self.url: str = started["url"]
        self.token: str = started["token"]

    def resident_mb(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.process.pid)])) / 1024

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()


class Client:
    """One connection, which is made again when the server has closed it."""

    def __init__(self, server: Server) -> None:
        self.connection = HTTPConnection(urlsplit(server.url).netloc, timeout=70)
        self.headers = {"Authorization": f"Bearer {server.token}"}

    def send(self, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        """The reply's status and body. The status is 0 when there was no reply."""
        kind = FORM if body is not None and body.startswith(b"--part") else {}
        try:
            self.connection.request(method, path, body, {**self.headers, **kind})
            reply = self.connection.getresponse()
            return reply.status, reply.read()
        except (OSError, HTTPException):
            self.connection.close()
            return 0, b""

    def json(self, method: str, path: str, body: bytes | None = None) -> Any:
        """The JSON of a reply that succeeded, or else None."""
        status, reply = self.send(method, path, body)
        return json.loads(reply) if status == HTTPStatus.OK else None
