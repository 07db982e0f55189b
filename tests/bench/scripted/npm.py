#!/usr/bin/env python3
"""Stands in for npm, and installs the scripted harness where the real one's program would be."""

import http.client
import json
import os
import sys
import urllib.parse
import urllib.request
from pathlib import Path

PROGRAMS = {
    "@anthropic-ai/claude-code": "@anthropic-ai/claude-code-scripted/claude",
    "@openai/codex": "@openai/codex-scripted/vendor/bin/codex",
    "openclaw": ".bin/openclaw",
}


def visit(registry: str) -> None:
    """Reaches the registry in both ways that a proxy offers."""
    with urllib.request.urlopen(registry) as response:
        assert response.read() == b"a package"
    tunnel = http.client.HTTPConnection(urllib.parse.urlsplit(os.environ["HTTPS_PROXY"]).netloc)
    tunnel.set_tunnel(urllib.parse.urlsplit(registry).netloc)
    tunnel.request("GET", "/")
    assert tunnel.getresponse().read() == b"a package"


def main() -> None:
    assert "--ignore-scripts" in sys.argv
    if registry := os.environ.get("NPM_CONFIG_REGISTRY"):
        visit(registry)
    name, version = sys.argv[-1].rsplit("@", 1)
    modules = Path(sys.argv[-2]) / "node_modules"
    harness = Path(__file__).resolve().with_name("harness.py").read_text()
    files = {
        f"{name}/package.json": json.dumps({"version": version}),
        PROGRAMS[name]: harness.replace("@NOTES@", str(Path(__file__).parent)),
    }
    for path, text in files.items():
        (modules / path).parent.mkdir(parents=True, exist_ok=True)
        (modules / path).write_text(text)
    (modules / PROGRAMS[name]).chmod(0o755)


main()
