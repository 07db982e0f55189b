"""Runs real agents on the bench's mock model, each in a new home folder that only `setup` has prepared.

scripts/check-agents runs this, with the agents and our programs on PATH and with no network but loopback.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]

PROJECT = {
    "pyproject.toml": "[tool.pyright]\n",
    "shapes.py": "def area(side: int) -> int:\n    return side\n\n\ndef edge(side: int) -> int:\n    return side\n",
    "caller.py": "from shapes import area, edge\n\narea(1)\nedge(1)\n",
    "old.py": "count: int = 'none'\n",
}
OLD_LINE, NEW_LINE = "def area(side: int) -> int:", "def area(side: int, other: int) -> int:"
# A command that fails has still made its edit.
SED = "sed -i 's/def edge(side: int/&, other: int/' shapes.py; exit 1"
ERROR_OF_EDIT, ERROR_OF_SED, OLD_ERROR = "caller.py:3:1: error", "caller.py:4:1: error", "old.py:1:"

# One error in each of five languages, for the terminal command inside an agent's own sandbox.
MIXED_PROJECT = {
    "py/pyrightconfig.json": "{}",
    "py/a.py": "count: int = 'none'\n",
    "ts/tsconfig.json": "{}",
    "ts/a.ts": "export const count: number = 'none';\n",
    "rs/Cargo.toml": "package = {name = 'a', edition = '2021'}\n",
    "rs/src/lib.rs": 'pub const COUNT: u8 = "none";\n',
    "go/go.mod": "module a\n",
    "go/a.go": 'package a\n\nvar Count int = "none"\n',
    "c/compile_flags.txt": "",
    "c/a.c": "int count = none;\n",
}
MIXED_ERRORS = ["py/a.py:1:", "ts/a.ts:1:", "rs/src/lib.rs:1:", "go/a.go:3:", "c/a.c:1:"]
DIAGNOSE = "touch ~/probe || echo confined=$((1 + 1)); lnk-link-code diagnostics --timeout 100s"
SANDBOX_CASES = ["claude-sandbox", "codex-sandbox"]

Call = dict[str, object]


@dataclass
class Scene:
    home: Path
    project: Path
    url: str
    key: str


@dataclass
class Session:
    """How to run one agent, and the calls of its own tools that the model is to make."""

    command: list[str]
    variables: dict[str, str]
    read: Call
    edit: Call
    sed: Call
    has_stop_hook: bool = True


def call(name: str, **arguments: str) -> Call:
    return {"name": name, "input": arguments}


def claude(scene: Scene) -> Session:
    file = str(scene.project / "shapes.py")
    return Session(
        ["claude", "-p", "go", "--allowedTools", "Read,Edit,Bash"],
        {
            "ANTHROPIC_BASE_URL": scene.url,
            "ANTHROPIC_API_KEY": scene.key,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        },
        call("Read", file_path=file),
        call("Edit", file_path=file, old_string=OLD_LINE, new_string=NEW_LINE),
        call("Bash", command=SED),
    )


def script(tool: str, argument: object) -> Call:
    """Codex calls its tools from JavaScript."""
    code = f'// @exec: {{"yield_time_ms": 300000}}\ntext(await tools.{tool}({json.dumps(argument)}))'
    return {"name": "exec", "input": code}


def codex(scene: Scene) -> Session:
    settings = [
        'model_provider="mock"',
        f'model_providers.mock={{name="mock",base_url="{scene.url}/v1",env_key="MOCK_KEY"}}',
        "features.apps=false",
    ]
    # The last flag stands for the user's trusting the hooks in /hooks.
    flags = ["--skip-git-repo-check", "--sandbox=workspace-write", "--dangerously-bypass-hook-trust"]
    return Session(
        ["codex", "exec", *flags, *(f"--config={setting}" for setting in settings), "go"],
        {"MOCK_KEY": scene.key},
        script("exec_command", {"cmd": "cat shapes.py"}),
        script(
            "apply_patch", f"*** Begin Patch\n*** Update File: shapes.py\n@@\n-{OLD_LINE}\n+{NEW_LINE}\n*** End Patch"
        ),
        script("exec_command", {"cmd": SED}),
    )


def gemini(scene: Scene) -> Session:
    # This is what its first start asks the user.
    file = scene.home / ".gemini/settings.json"
    login = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    file.write_text(json.dumps(json.loads(file.read_text()) | login))
    return Session(
        ["gemini", "-m", "gemini-2.5-pro", "--yolo", "-p", "go"],
        {
            "GEMINI_API_KEY": scene.key,
            "GOOGLE_GEMINI_BASE_URL": scene.url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        },
        call("read_file", file_path="shapes.py"),
        call("replace", file_path="shapes.py", old_string=OLD_LINE, new_string=NEW_LINE, instruction="Add one"),
        call("run_shell_command", command=SED),
    )


def copilot(scene: Scene) -> Session:
    file = str(scene.project / "shapes.py")
    return Session(
        ["copilot", "--allow-all-tools", "-p", "go"],
        {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{scene.url}/v1",
            "COPILOT_PROVIDER_API_KEY": scene.key,
            "COPILOT_MODEL": "mock",
            "COPILOT_ALLOW_ALL": "true",
        },
        call("view", path=file),
        call("edit", path=file, old_str=OLD_LINE, new_str=NEW_LINE),
        call("bash", command=f"({SED})", description="Add one"),
    )


def opencode(scene: Scene) -> Session:
    file = str(scene.project / "shapes.py")
    options = {"baseURL": f"{scene.url}/v1", "apiKey": scene.key}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
    return Session(
        ["opencode", "run", "go"],
        {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"model": "mock/mock", "provider": {"mock": provider}}),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",
        },
        call("read", filePath=file),
        call("edit", filePath=file, oldString=OLD_LINE, newString=NEW_LINE),
        call("bash", command=SED, description="Add one"),
        has_stop_hook=False,
    )


def plugin_commands(agent: str, verb: str) -> list[list[str]]:
    return [[agent, "plugin", "marketplace", "add", str(REPOSITORY)], [agent, "plugin", verb, "link-code@link-code"]]


SETUP = [["lnk-link-code", "setup"]]
# Each case's agent, and the commands that prepare its home.
CASES: dict[str, tuple[Callable[[Scene], Session], list[list[str]]]] = {
    "claude": (claude, SETUP),
    "codex": (codex, SETUP),
    "gemini": (gemini, SETUP),
    "copilot": (copilot, SETUP),
    "opencode": (opencode, SETUP),
    # Copilot also runs the hooks in a project's .claude/settings.json.
    "copilot-project": (copilot, [["lnk-link-code", "setup", "--project"]]),
    "claude-plugin": (claude, plugin_commands("claude", "install")),
    "codex-plugin": (codex, plugin_commands("codex", "add")),
}


def run(command: list[str], scene: Scene, variables: dict[str, str]) -> None:
    environment = {"PATH": os.environ["PATH"], "HOME": str(scene.home), **variables}
    with open(scene.home.parent / "output.txt", "a") as output:
        subprocess.run(
            command,
            cwd=scene.project,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            timeout=900,
            check=True,
        )


@contextmanager
def staged(folder: Path, files: dict[str, str]) -> Iterator[Scene]:
    """A new home and project, with the mock model running."""
    (folder / "home").mkdir()
    for name, text in files.items():
        (folder / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "project" / name).write_text(text)
    command = ["lnk-bench", "model", str(folder / "prompts.jsonl")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as model:
        assert model.stdout
        yield Scene(folder / "home", folder / "project", **json.loads(model.stdout.readline()))


def converse(scene: Scene, session: Session, calls: list[Call]) -> list[str]:
    """Gives the prompts that the model got."""
    cue = json.dumps(calls).encode()
    queue = urllib.request.Request(f"{scene.url}/lnk-bench/cue", cue, {"x-api-key": scene.key})
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(queue).close()
    try:
        run(session.command, scene, session.variables)
    finally:
        run(["lnk-link-code", "service", "stop"], scene, {})
    # Agents also ask for titles, with no tools.
    return [line for line in (scene.home.parent / "prompts.jsonl").read_text().splitlines() if '"tools":[{' in line]


def times_told(error: str, prompt: str) -> int:
    """Claude Code shows the reason of a stop twice, so this goes by the id that ends each fence."""
    return len(set(re.findall(re.escape(error) + r'.*?/untrusted id=\\"(\w+)', prompt)))


def check_sandbox(case: str, folder: Path) -> list[str]:
    """Gives what went wrong."""
    with staged(folder, MIXED_PROJECT) as scene:
        if case == "claude-sandbox":
            session, diagnose = claude(scene), call("Bash", command=DIAGNOSE)
            session.command += ["--settings", json.dumps({"sandbox": {"enabled": True, "failIfUnavailable": True}})]
        else:
            # A login shell would lose our PATH.
            arguments = {"cmd": DIAGNOSE, "yield_time_ms": 120000, "login": False}
            session, diagnose = codex(scene), script("exec_command", arguments)
        session.variables["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        answer = converse(scene, session, [diagnose])[-1]
    faults = [f"the answer lacks {text}" for text in ["confined=2", *MIXED_ERRORS] if text not in answer]
    return faults + (["the answer has a gap"] if "Incomplete:" in answer else [])


def check(case: str, folder: Path) -> list[str]:
    """Gives what went wrong."""
    agent, preparation = CASES[case]
    with staged(folder, PROJECT) as scene:
        for command in preparation:
            run(command, scene, {})
        session = agent(scene)
        prompts = converse(scene, session, [session.read, session.edit, session.sed])

    # How often each prompt holds each error: the first, those after the three calls, and those after two stops.
    expected = [(0, 0), (0, 0), (1, 0), (1, 1)] + ([(2, 2), (3, 3)] if session.has_stop_hook else [])
    counts = [(times_told(ERROR_OF_EDIT, prompt), times_told(ERROR_OF_SED, prompt)) for prompt in prompts]
    faults = [] if counts == expected else [f"the prompts held the new errors {counts} times, and not {expected}"]
    if any(OLD_ERROR in prompt for prompt in prompts):
        faults.append("the model was told of an old error")
    if not any(name in prompt for prompt in prompts[:2] for name in ["link-code", "link_code"]):
        faults.append("the model was not offered the MCP server")
    return faults


def main(cases: list[str]) -> int:
    known = [*CASES, *SANDBOX_CASES]
    if unknown := set(cases) - set(known):
        sys.exit(f"no case is named {unknown.pop()}: choose from {' '.join(known)}")
    status = 0
    for case in cases or known:
        # Codex lets a command write anywhere in /tmp, so a home there would not be read-only.
        folder = Path(tempfile.mkdtemp(prefix=f"{case}-", dir="/var/tmp")).resolve()
        try:
            faults = (check_sandbox if case in SANDBOX_CASES else check)(case, folder)
        except subprocess.SubprocessError as error:
            faults = [str(error)]
        if faults:
            print(f"{case}: FAILED: {'; '.join(faults)}. See {folder}", flush=True)
            status = 1
        else:
            print(f"{case}: passed", flush=True)
            shutil.rmtree(folder)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
