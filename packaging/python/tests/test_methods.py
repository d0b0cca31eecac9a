"""Each method against the real server."""

import asyncio
import base64
import inspect
import os
import pickle
from pathlib import Path

import pytest

import better_mcp
from better_mcp import BetterMcpClient, ConfirmationRequired, TypedBetterMcpClient, catalog


async def eventually(holds):
    for _ in range(3000):
        if await holds():
            return
        await asyncio.sleep(0.02)
    pytest.fail("gave up waiting")


async def test_the_plain_client_returns_json(connect):
    client = connect(BetterMcpClient)
    page = await client.read_file("src/app.py", 2, 1)
    assert (page["content"], page["totalLines"]) == ("two = 2  # TODO: café\n", 3)
    assert [entry["name"] for entry in await client.list_directory("src")] == ["app.py"]
    assert await client.fs_find("*.py") == await client.call_tool("fs_find", {"pattern": "*.py"})
    assert (await client.entry_get(format="toon")).startswith("success: true")


async def test_files(connect):
    client = connect()
    written = await client.write_file("notes/a.txt", "né\n")
    assert (written.path, written.bytesWritten) == (os.path.abspath("notes/a.txt"), 4)
    assert (await client.read_file("notes/a.txt")).version == written.version
    (match,) = (await client.search_files("TODO", "*.py")).matches
    assert (match.file, match.line) == ("src/app.py", 2)
    assert await client.list_directory("notes") == [better_mcp.DirEntry(name="a.txt", type="file", size=4)]

    edited = await client.fs_edit("notes/a.txt", [{"oldText": "né", "newText": "née"}], dry_run=False)
    assert "+née" in edited.diff
    moved = await client.fs_move("notes/a.txt", "notes/b.txt")
    assert moved.from_.endswith("notes/a.txt")
    assert (await client.fs_search("née", output="files", literal=True)).files == ["notes/b.txt"]
    assert (await client.fs_search("née", output="count")).counts == {"notes/b.txt": 1}
    assert (await client.fs_search("three", context=1, path="src")).matches[0].before == ["two = 2  # TODO: café"]
    assert (await client.fs_info("notes")).type == "dir"
    assert "b.txt" in (await client.fs_tree()).tree
    await client.fs_mkdir("empty")
    await client.fs_delete("notes/b.txt")
    assert (await client.fs_undo(path="notes/b.txt")).restored == ["notes/b.txt"]


async def test_an_image_comes_with_its_bytes(connect):
    image = base64.b64decode(
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
    )
    Path("dot.png").write_bytes(image)
    client = connect()
    assert base64.b64decode((await client.fs_read("dot.png")).base64) == image
    with pytest.raises(RuntimeError, match=r"no FileContent.*image/png"):
        await client.read_file("dot.png")


async def test_git_and_project(connect):
    client = connect()
    await client.fs_edit("README.md", [{"oldText": "Demo", "newText": "Changed"}])
    status = await client.git_status()
    assert (status.branch, status.unstaged, status.lastCommit.message) == ("main", ["README.md"], "first")
    assert (await client.git_diff()).files == ["README.md"]
    commit = await client.git_commit("second")
    assert [entry.message for entry in await client.git_log(5)] == ["second", "first"]
    assert (await client.git_show(commit.hash)).files == ["README.md"]
    assert (await client.git_show("HEAD~1", path="README.md")).content == "# Demo\n"
    assert [(span.from_, span.to) for span in await client.git_blame("src/app.py")] == [(1, 3)]
    assert "greet" in (await client.project_info()).availableCommands
    assert (await client.read_resource("readme")).content == "# Changed\n"
    assert [project.name for project in await client.workspace_list_projects()] == ["demo"]
    assert await client.workspace_set_project("demo") == {"activeProject": "demo"}


async def test_database(connect):
    client = connect()
    assert (await client.query_db("select name from users")).rows == [{"name": "a"}]
    assert (await client.db_query("select name from users where id = $1", params=[2])).rowCount == 0
    (table,) = (await client.get_db_schema()).tables
    assert (table.schema_, table.name, table.columns[0].isPrimaryKey) == ("main", "users", True)


async def test_memory(connect):
    client = connect()
    entry = await client.entry_create("plan", "Cache", content="Use a warm cache.")
    other = await client.entry_create("design", "Keys")
    await client.entry_add_decision(entry.id, "Keep it", "It is fast")
    await client.entry_add_relationship(entry.id, other.id, "depends_on")
    assert (await client.entry_update(entry.id, status="done")).entry.status == "done"
    assert (await client.entry_search("warm")).results[0].content == "Use a warm cache."
    for view in ("full", "summary", "compact"):
        assert (await client.entry_get(view=view)).count == 2
        assert (await client.entry_get_context(entry.id, view=view)).context.entry.id == entry.id
        (project,) = (await client.project_list()).projects
        assert len((await client.project_get(id=project.id, view=view)).entries) == 2
    assert (await client.entry_batch_get([other.id])).entries[0].title == "Keys"
    task = await client.task_create("Warm it", priority="high")
    await client.task_create("Measure it", priority="critical", blocked_by=[task.id[:8]])
    await client.task_update(task.id, note="Half warm")
    claimed = (await client.task_claim()).task
    assert (claimed.id, claimed.notes[0].text) == (task.id, "Half warm")
    waiting = await client.task_claim()
    assert waiting.task is None and "Warm it" in waiting.message
    await client.task_update(task.id, "completed")
    assert (await client.task_claim()).task.blocked_by == [task.id]
    assert (await client.entry_search("how do I warm caches")).related[0].id == entry.id
    assert (await client.memory_facts_get()).count > 0
    assert (await client.audit_get()).count > 0


async def test_a_command_is_followed_to_its_end(connect):
    client = connect()
    result = await client.run_shell("greet")
    assert (result.stdout, result.stderr, result.exitCode) == ("hello", "oops", 3)
    result = await client.run_shell_raw("echo early; sleep 1.3; echo late")
    assert (result.stdout, result.exitCode) == ("early\nlate", 0)
    job = await client.shell_bg_start("sleep 600")
    assert (await client.shell_bg_status(job.jobId)).exitCode is None
    assert (await client.shell_bg_stop(job.jobId)).stopped


@pytest.mark.parametrize("after_milliseconds", [1, 1500])
async def test_cancelling_ends_the_command(connect, after_milliseconds):
    client = connect()
    running = asyncio.create_task(client.run_shell_raw("sleep 600", 600))

    async def has_run():
        return any(job.duration >= after_milliseconds for job in await client.shell_bg_list())

    async def has_ended():
        return not any(job.running for job in await client.shell_bg_list())

    await eventually(has_run)
    running.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    await eventually(has_ended)


async def test_a_failure_raises_and_leaves_the_client_usable(connect):
    client = connect()
    with pytest.raises(RuntimeError, match=r"missing\.txt"):
        await client.read_file("missing.txt")
    with pytest.raises(RuntimeError, match="no_such_tool"):
        await client.call_tool("no_such_tool")
    with pytest.raises(ValueError, match="surrogate"):
        await client.write_file("a.txt", "\ud800")
    with pytest.raises(RuntimeError, match="10 MB"):
        await client.write_file("a.txt", "x" * 11_000_000)
    assert (await client.read_file("README.md")).totalLines == 1


async def test_a_blocked_call(project, connect):
    project.configure(auth={"mode": "confirm"})
    plain, typed = connect(BetterMcpClient), connect()
    blocked = await plain.run_shell_raw("touch ran")
    assert blocked["blocked"] is True
    assert (await plain.auth_reject(blocked["confirmationId"]))["existed"]

    with pytest.raises(ConfirmationRequired) as raised:
        await typed.write_file("a.txt", "text")
    assert pickle.loads(pickle.dumps(raised.value)).reply == raised.value.reply
    (pending,) = (await typed.auth_status())["pending"]
    assert better_mcp.AuthConfirmation(**pending).tool == "fs_write"
    assert not Path("a.txt").exists()
    await typed.auth_confirm(raised.value.reply["confirmationId"])
    assert Path("a.txt").read_text() == "text"


async def test_a_confirmation_token(project, connect):
    project.configure(auth={"mode": "token", "token": "open-sesame"})
    client = connect()
    with pytest.raises(ConfirmationRequired):
        await client.fs_mkdir("made")
    await client.fs_mkdir("made", confirmation_token="open-sesame")
    assert (await client.run_shell_raw("ls -d made", 10, None, "open-sesame")).stdout == "made"


async def test_a_reply_may_be_megabytes(connect):
    content = ('"é' * 1000 + "\n") * 1500
    client = connect()
    await client.write_file("big.txt", content)
    assert (await client.read_file("big.txt", limit=2000)).content == content


async def test_notices_are_kept(connect):
    client = connect()
    await client.call_tool("fs_read", {"path": "README.md", "limt": 1})
    assert "limt" in client.notices[0]
    assert client.blocks[-1].text == client.notices[0]
    await client.read_file("README.md")
    assert client.notices == []


def test_both_clients_have_the_same_signatures():
    names = [name for name, _ in inspect.getmembers(TypedBetterMcpClient, inspect.iscoroutinefunction)]
    assert {"read_file", "fs_edit", "task_claim"} < set(names)
    for name in names:
        plain, typed = (inspect.signature(getattr(kind, name)) for kind in (BetterMcpClient, TypedBetterMcpClient))
        assert plain.parameters == typed.parameters


def test_every_model_builds():
    models = [model for model in vars(catalog).values() if hasattr(model, "model_fields") and model.model_fields]
    assert len(models) > 30
    for model in models:
        assert model.model_json_schema()["properties"]


@pytest.mark.parametrize("key", ["schema", "schema_"])
def test_a_table_takes_either_name_for_its_schema(key):
    table = better_mcp.SchemaTable(**{key: "public"}, name="t", columns=[], indexes=[], rowCountEstimate=0, novel=1)
    assert (table.schema_, table.novel) == ("public", 1)
