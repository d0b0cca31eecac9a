"""Connecting, tokens, identity, and losing or forgetting a connection."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import better_mcp
from better_mcp import TypedBetterMcpClient


async def server_pid(client):
    return int((await client.run_shell_raw("echo $PPID")).stdout)


async def test_many_first_calls_share_one_connection(connect):
    client = connect()
    pages = await asyncio.gather(*(client.read_file("README.md") for _ in range(300)))
    assert {page.content for page in pages} == {"# Demo\n"}
    await asyncio.gather(*(client.run_shell_raw("true") for _ in range(3)))
    assert len({job.agent for job in await client.shell_bg_list()}) == 1


async def test_connect_and_close_may_be_repeated_from_any_task(connect):
    client = connect()
    await client.close()
    first = asyncio.create_task(client.project_info())
    await asyncio.sleep(0)
    first.cancel()
    await asyncio.gather(client.connect(), client.connect())
    await asyncio.gather(client.close(), client.close())
    async with client as same:
        assert (await same.project_info()).project == "demo"
    assert asyncio.all_tasks() == {asyncio.current_task()}


@pytest.mark.parametrize("connected", [False, True])
async def test_closing_fails_the_calls_under_way(connect, connected):
    client = connect()
    if connected:
        await client.connect()
    waiting = asyncio.create_task(client.shell_raw("touch started; sleep 600", wait=600))
    await asyncio.sleep(0)
    while connected and not Path("started").exists():
        await asyncio.sleep(0.01)
    await client.close()
    with pytest.raises(ConnectionError, match=r"The connection to .* ended" if connected else "The client was closed"):
        await waiting


async def test_the_agent_has_its_name(connect):
    client = connect(agent="ana & co")
    await client.run_shell("greet")
    assert [job.agent for job in await client.shell_bg_list()] == ["ana & co"]


async def test_two_clients_share_the_workspace_server(project, monkeypatch):
    monkeypatch.chdir(project.root.parent)
    async with (
        TypedBetterMcpClient(agent="ana", root=project.root, workspace=True) as ana,
        TypedBetterMcpClient(agent="bo", root=project.root, workspace=True) as bo,
    ):
        await ana.workspace_lease(paths=["src/**"], reason="refactoring")
        with pytest.raises(RuntimeError, match="refactoring"):
            await bo.write_file("src/new.py", "")
        assert [lease.agent for lease in (await bo.workspace_changes()).leases] == ["ana"]
        assert (await bo.workspace_message("May I have src?", to="ana")).sent[0].active
        await ana.workspace_lease(release=True)
        assert ana.notices[0].endswith("> May I have src?")


async def test_where_the_token_comes_from(project, monkeypatch):
    url = project.serve()

    async def reaches(url=url, **options):
        async with TypedBetterMcpClient(url, **options) as client:
            return (await client.project_info()).project == "demo"

    monkeypatch.setenv("HTTP_PROXY", f"{url}/not-a-proxy")
    assert await reaches(url + "//")
    token = subprocess.check_output([os.environ["BETTER_MCP_BINARY"], "token"], text=True)
    monkeypatch.setenv("BETTER_MCP_TOKEN", "wrong")
    with pytest.raises(RuntimeError, match=r"401.*better-mcp token"):
        await reaches()
    assert await reaches(token=token)
    monkeypatch.setenv("BETTER_MCP_TOKEN", token)
    monkeypatch.setenv("BETTER_MCP_HOME", str(project.root / "nowhere"))
    assert await reaches()


async def test_the_token_file_is_for_loopback_alone(project, monkeypatch):
    project.serve()
    heads = []

    async def refuse(reader, writer):
        heads.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n")
        await reader.read()
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1") as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "localhost")
        client = TypedBetterMcpClient("http://localhost.invalid")
        with pytest.raises(RuntimeError, match="401"):
            await client.connect()
        await client.close()
    assert b"authorization" not in heads[0].lower()


async def test_a_restarted_server_keeps_the_chosen_project(project):
    project.configure(projects=[{"name": "top", "root": "."}, {"name": "inner", "root": "src"}])
    url = project.serve()
    async with TypedBetterMcpClient(url) as client:
        await client.workspace_set_project("inner")
        await asyncio.to_thread(project.stop)
        with pytest.raises(ConnectionError, match=url):
            await client.project_info()
        project.serve(url.rsplit(":", 1)[1])
        infos = await asyncio.gather(*(client.project_info() for _ in range(5)))
        assert {info.project for info in infos} == {"inner"}


async def test_a_killed_child_is_replaced(project):
    async with TypedBetterMcpClient() as client:
        first = await server_pid(client)
        os.kill(first, signal.SIGKILL)
        with pytest.raises(ConnectionError, match=r"The connection to .* ended"):
            await client.project_info()
        assert await server_pid(client) != first


async def test_a_server_that_cannot_start(project, monkeypatch, capfd):
    project.configure(tols={})
    client = TypedBetterMcpClient()
    with pytest.raises(ConnectionError, match="stderr"):
        await client.project_info()
    assert "tols" in capfd.readouterr().err
    monkeypatch.setenv("BETTER_MCP_BINARY", str(project.root / "absent"))
    with pytest.raises(FileNotFoundError, match="absent"):
        await client.project_info()


@pytest.mark.parametrize("url", ["localhost:3100", "", "ftp://localhost"])
def test_a_bad_url_is_refused(url):
    with pytest.raises(ValueError, match="base_url"):
        TypedBetterMcpClient(url)


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize(
    "usage",
    [
        "asyncio.run(show()); asyncio.run(show())",
        "loop = asyncio.new_event_loop(); loop.run_until_complete(show()); loop.run_until_complete(show())",
        "async def main():\n  await show(Client(url)); await show(Client(url))\nasyncio.run(main())",
    ],
    ids=["two loops", "loop left open", "collected"],
)
def test_a_client_that_is_never_closed_exits_quietly(project, transport, usage):
    script = f"""
import asyncio
from better_mcp import TypedBetterMcpClient as Client
url = {project.serve() if transport == "http" else None!r}
async def show(client=Client(url)):
    print((await client.project_info()).project)
{usage}
"""
    environment = {**os.environ, "PYTHONPATH": str(Path(better_mcp.__file__).parents[1])}
    ran = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=90)
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "demo\ndemo\n", "")
