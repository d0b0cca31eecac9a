"""Each package, installed outside the checkout and used with an empty home folder on another repository."""

import json
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import urllib.request
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
CURL_COULD_NOT_CONNECT = 7
PROFILE = os.environ.get("PACKAGING_PROFILE", "dev")
NPM_PLATFORM = f"{sys.platform}-{'x64' if platform.machine() == 'x86_64' else 'arm64'}"
WAYS = ["pip", "npm", "npx", *(["cargo", "uvx"] if PROFILE == "release" else [])]


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


@pytest.fixture(scope="session")
def outside(tmp_path_factory):
    return tmp_path_factory.mktemp("installed").resolve()


def with_empty_home(folder):
    """This machine's variables, less those that lead to a user's state or to the checkout."""
    folder.mkdir(exist_ok=True)
    kept = {name: value for name, value in os.environ.items() if not re.match("BETTER_MCP|MCP_|XDG_|GIT_|PYTHON", name)}
    return {**kept, "HOME": str(folder)}


@pytest.fixture(scope="session")
def wheel(outside):
    run("maturin", "build", "--quiet", "--profile", PROFILE, "--out", outside, cwd=CHECKOUT / "packaging/python")
    (wheel,) = outside.glob("*.whl")
    return wheel


@pytest.fixture(scope="session")
def venv(outside, wheel):
    venv = outside / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    install = [sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--quiet", wheel]
    if PROFILE == "dev":
        # The dependencies are lent rather than downloaded. pip still checks their versions.
        (next(venv.glob("lib/*/site-packages")) / "lent.pth").write_text(sysconfig.get_path("purelib"))
        install.append("--no-index")
    run(*install)
    return venv


@pytest.fixture(scope="session")
def tarballs(outside, wheel):
    with zipfile.ZipFile(wheel) as archive:
        binary = archive.extract(next(name for name in archive.namelist() if name.endswith("/better-mcp")), outside)
    run("node", CHECKOUT / "packaging/npm/pack.js", outside, f"{NPM_PLATFORM}={binary}")
    return sorted(outside.glob("*.tgz"))


def npm_install(prefix, *arguments):
    options = ["--offline", "--no-audit", "--no-fund", "--prefix", prefix]
    run("npm", "install", *options, *arguments, env=with_empty_home(prefix.with_name(f"{prefix.name}-home")))
    return prefix


@pytest.fixture(scope="session")
def npm_global(outside, tarballs):
    return npm_install(outside / "npm-global", "--global", *tarballs) / "bin"


@pytest.fixture(scope="session")
def npm_local(outside, tarballs):
    return npm_install(outside / "npm-local", *tarballs)


@pytest.fixture(scope="session")
def cargo_bin(outside):
    toolchain = {
        name: os.environ.get(name, Path.home() / f".{name[:-5].lower()}") for name in ("CARGO_HOME", "RUSTUP_HOME")
    }
    install = ["cargo", "install", "--quiet", "--locked", "--root", outside / "cargo", "--git", CHECKOUT.as_uri()]
    run(*install, "better-mcp", cwd=outside, env=with_empty_home(outside / "cargo-home") | toolchain)
    return outside / "cargo/bin"


@pytest.fixture
def program(request):
    """Gives the words that start a program, when it was installed in one of `WAYS`."""
    installed = request.getfixturevalue
    return {
        "pip": lambda name: [installed("venv") / "bin" / name],
        "npm": lambda name: [installed("npm_global") / name],
        "npx": lambda name: ["npx", "--offline", "--prefix", installed("npm_local"), name],
        "cargo": lambda name: [installed("cargo_bin") / name],
        "uvx": lambda name: ["uvx", "--quiet", "--python", sys.executable, "--from", installed("wheel"), name],
    }[request.param]


@pytest.fixture
def user(tmp_path_factory):
    """The options of a process that a new user starts in a repository of theirs."""
    folder = tmp_path_factory.mktemp("user").resolve()
    options = {"cwd": folder / "their repository", "env": with_empty_home(folder / "home")}
    options["cwd"].mkdir()
    (options["cwd"] / "README.md").write_text("TODO: write it\n")
    run("git", "init", "-qb", "main", **options)
    return options


class Agent:
    def __init__(self, command, user):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **user)
        client = {"name": "test", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.send(method="notifications/initialized")

    def send(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def request(self, method, **params):
        self.send(id=1, method=method, params=params)
        return next(message for message in map(json.loads, self.process.stdout) if "id" in message)["result"]

    def call(self, tool, **arguments):
        return self.request("tools/call", name=tool, arguments=arguments)["content"][0]["text"]

    def leave(self):
        self.process.communicate(timeout=90)
        return self.process.returncode


@pytest.mark.parametrize("program", WAYS, indirect=True)
def test_two_agents_share_a_workspace(program, user):
    command = program("better-mcp")
    try:
        first, second = (Agent([*command, "run", "--workspace"], user) for _ in range(2))
        assert "TODO: write it" in first.call("fs_search", pattern="TODO")
        first.call("workspace_lease", paths=["README.md"], reason="rewriting")
        assert "rewriting" in second.call("fs_write", path="README.md", content="")
        assert (first.leave(), second.leave()) == (0, 0)
    finally:
        run(*command, "stop", **user)


@pytest.mark.parametrize("program", WAYS, indirect=True)
def test_mcp_memory_serves_memory_alone(program, user):
    user["env"]["HTTP_PORT"] = "0"
    agent = Agent([*program("mcp-memory"), "stdio"], user)
    names = {tool["name"] for tool in agent.request("tools/list")["tools"]}
    assert "entry-create" in names and "fs_read" not in names
    assert agent.leave() == 0


@pytest.mark.parametrize("program", ["npm"], indirect=True)
def test_the_launcher_passes_on_failures_and_signals(program, user):
    command = program("better-mcp")
    failed = subprocess.run([*command, "no such $word"], capture_output=True, text=True, **user)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert "no such $word" in failed.stderr

    config = {"tools": {"shell": {"commands": {"server": "echo $PPID"}}}}
    (user["cwd"] / "better-mcp.json").write_text(json.dumps(config))
    for sent in (signal.SIGTERM, signal.SIGINT, signal.SIGKILL):
        agent = Agent([*command, "run"], user)
        server = int(json.loads(agent.call("shell_run", command="server"))["stdout"])
        os.kill(server if sent == signal.SIGKILL else agent.process.pid, sent)
        assert agent.process.wait(90) == (-sent if sent == signal.SIGKILL else 0)
        with pytest.raises(ProcessLookupError):
            os.kill(server, 0)
        agent.leave()


def test_the_launcher_names_a_missing_binary_package(npm_global, user, tmp_path):
    alone = shutil.copytree(npm_global.parent / "lib/node_modules/better-mcp", tmp_path / "launcher")
    failed = subprocess.run([alone / "bin/better-mcp.js"], capture_output=True, text=True, **user)
    assert failed.returncode == 1
    assert f"better-mcp-{NPM_PLATFORM}" in failed.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_example_runs_as_written(page, venv, user):
    example = re.search(r"```python\n(.*?)```", (CHECKOUT / page).read_text(), re.DOTALL)[1]
    assert "README.md:1: TODO: write it" in run(venv / "bin/python", "-c", example, **user)


def test_the_image_s_command_and_health_check(venv, user):
    """No container: the Dockerfile's own variables and commands, on loopback and a free port."""
    recipe = (CHECKOUT / "packaging/docker/Dockerfile").read_text()
    health_check, arguments = map(json.loads, re.findall(r"CMD (\[.*\])", recipe))
    variables = dict(pair.split("=") for pair in re.search(r"^ENV (.*)", recipe, re.MULTILINE)[1].split())
    state = user["env"]["HOME"] + variables["BETTER_MCP_HOME"]
    user["env"] |= variables | {"BETTER_MCP_HOME": state, "BETTER_MCP_HOST": "127.0.0.1", "PORT": "0"}
    binary = venv / "bin/better-mcp"
    with subprocess.Popen([binary, *arguments], stderr=subprocess.PIPE, text=True, **user) as server:
        try:
            url = next(found[1] for line in server.stderr if (found := re.search(r"Listening on (\S+)", line)))
            user["env"]["PORT"] = url.rsplit(":", 1)[1]
            assert json.loads(run(*health_check, **user))["status"] == "ok"
            headers = {"Authorization": f"Bearer {run(binary, 'token', **user).strip()}"}
            with urllib.request.urlopen(urllib.request.Request(f"{url}/metrics", headers=headers)) as response:
                assert response.status == 200
        finally:
            server.terminate()
    assert server.returncode == 0
    assert subprocess.run(health_check, **user).returncode == CURL_COULD_NOT_CONNECT
