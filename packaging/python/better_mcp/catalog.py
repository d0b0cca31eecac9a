"""A method for each further built-in tool, and the models of its arguments and reply.

Generated from the server's tool table by `packaging/python/generate.py`. Do not edit.
"""

from typing import Any, Literal, TypedDict

from pydantic import Field

from ._connection import Connection
from ._parsing import Model, parse


class Page(Model):
    content: str
    """Whole lines with their endings, so that pages add up to the file."""
    line: int | None = None
    """The number of its first line, where `symbol` chose that."""
    totalLines: int
    fileSize: int
    version: str
    truncated: bool = False
    nextOffset: int | None = None
    nextColumn: int | None = None
    lossy: bool = False
    """Some bytes were invalid in the encoding."""


class Image(Model):
    base64: str
    mimeType: str
    fileSize: int
    version: str


class Written(Model):
    path: str
    bytesWritten: int
    version: str
    changeId: str | None


class _FsEditEditsItem(TypedDict):
    oldText: str
    newText: str


class FsEditEditsItem(_FsEditEditsItem, total=False):
    all: bool


class Edited(Model):
    path: str
    diff: str
    version: str
    """After a dry run, the version that the file still has."""
    changeId: str | None = None
    truncated: bool = False


class Replaced(Model):
    files: dict[str, int]
    """The number of matches in each file that changes."""
    changeId: str | None = None
    diff: str | None = None
    """Of a dry run."""
    truncated: bool = False
    """Not all files are named."""


class Description(Model):
    path: str
    type: Literal["file", "dir", "symlink", "special"]
    size: int
    modified: str
    mode: str
    """The permissions, in octal."""
    ignored: bool
    version: str | None = None
    target: str | None = None
    """Where a link leads, unless that is outside the allowed paths."""


class ChangedPath(Model):
    path: str
    changeId: str | None = None
    """Absent if there was nothing to do."""


class Moved(Model):
    from_: str = Field(alias="from")
    to: str
    changeId: str | None


class ChangeView(Model):
    changeId: str
    time: str
    agent: str
    action: Literal[
        "write",
        "append",
        "edit",
        "mkdir",
        "move",
        "delete",
        "undo",
        "replace",
        "erase",
        "merge",
        "outside",
        "command",
        "loss",
    ]
    cause: str | None = None
    """The commands that ran while it was made."""
    path: str
    """For several files, the folder that holds them."""
    to: str | None = None
    undone: bool = False


class Undone(Model):
    restored: list[str]
    conflicts: list[str] = Field(default_factory=list)
    """The files that could not be restored."""
    changeId: str | None = None
    """Undoing this makes the change again."""
    changes: list[ChangeView] | None = None
    """Newest first, when no change was named."""
    truncated: bool = False


class LeaseView(Model):
    id: int
    paths: list[str]
    agent: str
    reason: str | None
    expiresAt: str


class Leases(Model):
    leases: list[LeaseView]


class FileChange(Model):
    path: str
    kind: Literal["created", "modified", "deleted"]
    agent: str | None
    """Null for a change made outside."""


class Colleague(Model):
    name: str
    project: str


class News(Model):
    changes: list[FileChange]
    """Oldest first."""
    agents: list[Colleague]
    leases: list[LeaseView]
    cursor: str
    truncated: bool = False
    """More changes follow `cursor`."""


class MessageReceiver(Model):
    agent: str
    active: bool
    """Whether it is at work, and so likely to read the message soon."""


class MessageSent(Model):
    sent: list[MessageReceiver]


class Hit(Model):
    file: str
    line: int
    content: str
    truncated: bool | None = None
    """Whether `content` is a window, with `…` where it was cut."""
    column: int | None = None
    """Where the match starts, in a line that was cut."""
    before: list[str] | None = None
    after: list[str] | None = None


class SearchResult(Model):
    matches: list[Hit] | None = None
    files: list[str] | None = None
    counts: dict[str, int] | None = None
    truncated: bool | None = None
    nextOffset: int | None = None


class FoundFiles(Model):
    files: list[str]
    truncated: bool | None = None
    nextOffset: int | None = None


class FolderEntry(Model):
    name: str
    type: Literal["file", "dir", "symlink"]
    size: int


class Outline(Model):
    tree: str
    truncated: bool | None = None


class Symbol(Model):
    file: str
    line: int
    """The line of its name."""
    endLine: int
    kind: str
    name: str
    """With what it belongs to: `Parser.parse`."""
    signature: str


class Use(Model):
    file: str
    line: int
    content: str
    within: str | None = None
    """The definition that the line is in, if any."""


class CodeResult(Model):
    symbols: list[Symbol] | None = None
    matches: list[Use] | None = None
    truncated: bool | None = None
    nextOffset: int | None = None


class JobReport(Model):
    stdout: str
    stderr: str
    exitCode: int | None
    duration: int
    """Milliseconds since the command started."""
    jobId: str
    running: bool
    changed: list[str] = Field(default_factory=list)
    """The files that changed while it ran."""
    changeId: str | None = None
    queued: bool = False
    shared: bool = False
    timedOut: bool = False
    stopped: bool = False
    truncated: bool = False


class JobStarted(Model):
    jobId: str
    pid: int
    command: str


class JobLog(Model):
    jobId: str
    stdout: str
    stderr: str
    running: bool
    stdoutLines: int
    """The stream's finished lines: as an `offset`, it gives only later ones."""
    stderrLines: int
    truncated: bool = False
    nextOffset: int | None = None


class JobStopped(Model):
    jobId: str
    stopped: bool
    """False if it had already ended, or goes on for other callers."""
    exitCode: int | None


class JobSummary(Model):
    jobId: str
    command: str
    running: bool
    duration: int
    """Milliseconds since the command started."""
    exitCode: int | None = None
    queued: bool = False
    agent: str


class ShownCommit(Model):
    hash: str
    message: str
    author: str
    date: str
    parents: list[str] = Field(default_factory=list)
    """Of a merge, whose patch is against the first."""
    files: list[str]
    patch: str
    omitted: list[str] = Field(default_factory=list)
    """Files whose patches did not fit."""
    withheld: list[str] = Field(default_factory=list)
    """Secret files, whose patches are never shown."""
    truncated: bool = False


class BlamedLines(Model):
    from_: int = Field(alias="from")
    to: int
    hash: str
    author: str
    date: str
    message: str


class Committed(Model):
    hash: str
    branch: str
    files: list[str]
    uncommitted: list[str]
    """What is still changed."""
    truncated: bool = False


class Merged(Model):
    hash: str | None = None
    branch: str | None = None
    """The one that was merged into."""
    conflicts: list[str] | None = None


class Conflict(Model):
    branch: str
    """Where its HEAD is detached, its path."""
    files: list[str]


class WorktreeState(Model):
    path: str
    branch: str
    """`HEAD` when detached."""
    agents: list[str]
    changed: list[str]
    """The files with uncommitted changes."""
    ahead: int
    """Commits that the main checkout's branch lacks."""
    behind: int
    conflicts: list[Conflict]


class WorktreeResult(Model):
    worktrees: list[WorktreeState]
    truncated: bool = False


class GitWorktreeWorktreeResult(Model):
    path: str
    branch: str
    removed: bool = False


class QueryResult(Model):
    columns: list[str]
    rows: list[dict[str, str | None]]
    rowCount: int
    """The rows in this reply, or those affected by a write that returns none."""
    truncated: bool
    rowsAffected: int | None = None


class SchemaColumn(Model):
    name: str
    type: str
    nullable: bool
    default: str | None
    isPrimaryKey: bool
    comment: str | None = None


class SchemaTable(Model):
    schema_: str = Field(alias="schema")
    name: str
    kind: str
    """table, view, materialized view, partitioned table, partition, foreign table or virtual table."""
    columns: list[SchemaColumn]
    indexes: list[str]
    foreignKeys: list[str]
    rowCountEstimate: int
    checks: list[str] = Field(default_factory=list)
    partitioning: str | None = None
    """The partition key, or the parent and bounds of a partition."""
    comment: str | None = None


class SchemaEnum(Model):
    schema_: str = Field(alias="schema")
    name: str
    values: list[str]


class SchemaResult(Model):
    tables: list[SchemaTable]
    enums: list[SchemaEnum] = Field(default_factory=list)
    names: list[str] = Field(default_factory=list)
    """Stands in for `tables` when they do not fit."""
    truncated: bool = False


class CreatedResult(Model):
    success: bool
    id: str
    message: str


class MemoryProject(Model):
    id: str
    name: str
    description: str | None
    status: Literal["active", "archived", "completed"]
    created_at: str
    updated_at: str


class ResultSize(Model):
    bytes: int
    chars: int
    estimated_tokens: int


class Pagination(Model):
    page: int
    limit: int
    total: int
    totalPages: int


class ProjectsResult(Model):
    success: bool
    projects: list[MemoryProject]
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class Entry(Model):
    id: str
    project_id: str
    section: Literal["plan", "design", "tasks", "general"]
    title: str
    content: str
    status: Literal["draft", "review", "done"]
    parent_id: str | None
    metadata: Any = None
    created_at: str
    updated_at: str


class CompactEntry(Model):
    id: str
    project_id: str
    section: Literal["plan", "design", "tasks", "general"]
    status: Literal["draft", "review", "done"]
    title: str
    summary_short: str
    summary_dense: str
    keywords: list[str]


class TaskNote(Model):
    text: str
    agent: str | None
    created_at: str


class Task(Model):
    id: str
    project_id: str
    sdd_entry_id: str | None
    title: str
    description: str | None
    status: Literal["pending", "in_progress", "completed", "cancelled"]
    priority: Literal["low", "medium", "high", "critical"]
    created_at: str
    updated_at: str
    claimed_by: str | None
    claim_expires_at: str | None
    blocked_by: list[str]
    """The tasks that must be completed or cancelled first."""
    notes: list[TaskNote]
    """Oldest first."""


class CompactTask(Model):
    id: str
    project_id: str
    sdd_entry_id: str | None
    title: str
    status: Literal["pending", "in_progress", "completed", "cancelled"]
    priority: Literal["low", "medium", "high", "critical"]


class Classification(Model):
    id: str
    classifiable_type: Literal["project", "entry", "task"]
    classifiable_id: str
    tag: str
    confidence: float
    created_at: str


class ProjectContentsResult(Model):
    success: bool
    project: MemoryProject
    entries: list[Entry | CompactEntry]
    tasks: list[Task | CompactTask]
    classifications: list[Classification]
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class EntryUpdatedResult(Model):
    success: bool
    entry: Entry
    message: str


class ChangedResult(Model):
    success: bool
    message: str


class EntriesResult(Model):
    success: bool
    count: int
    entries: list[Entry | CompactEntry]
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class EntryMatchesResult(Model):
    success: bool
    count: int
    results: list[Entry | CompactEntry]
    related: list[Entry | CompactEntry] = Field(default_factory=list)
    """The best entries that have only some of the words."""
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class OneEntryResult(Model):
    success: bool
    entry: Entry | CompactEntry
    classifications: list[Classification] | None = None
    """In the full view."""
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class Decision(Model):
    id: str
    entry_id: str
    decision: str
    rationale: str
    alternatives_considered: str | None
    created_at: str


class Relationship(Model):
    id: str
    source_entry_id: str
    target_entry_id: str
    relationship_type: Literal["depends_on", "implements", "related_to", "supersedes"]
    created_at: str


class Fact(Model):
    id: str
    project_id: str
    entry_id: str | None
    kind: str
    subject: str
    predicate: str
    object: str
    weight: float
    source: str
    created_at: str


class EntryContext(Model):
    entry: Entry | CompactEntry
    decisions: list[Decision]
    relationships: list[Relationship]
    facts: list[Fact] | None = None
    """In the compact view."""


class EntryInContextResult(Model):
    success: bool
    context: EntryContext
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class TasksResult(Model):
    success: bool
    count: int
    tasks: list[Task]
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class ClaimedResult(Model):
    success: bool
    task: Task | None
    """Null when no task is free."""
    message: str | None = None
    """Why none is free, unless none is open."""


class FactListResult(Model):
    success: bool
    count: int
    facts: list[Fact]
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class AuditRow(Model):
    id: str
    entity_type: Literal["entry", "task"]
    entity_id: str
    action: Literal["created", "updated", "deleted"]
    changes: str | None
    """JSON, as a string."""
    project_id: str | None
    timestamp: str
    agent: str | None


class AuditRowsResult(Model):
    success: bool
    count: int
    entries: list[AuditRow]
    truncated: bool | None = None
    """Whether a budget dropped something."""
    next_cursor: str | None = None
    next_offset: int | None = None
    """Where a content that was cut goes on."""
    hint: str | None = None
    """How to get what the reply budget left out."""
    metrics: ResultSize | None = None
    pagination: Pagination | None = None


class CatalogMethods(Connection):
    async def fs_read(
        self,
        path: str,
        *,
        symbol: str | None = None,
        offset: int | None = None,
        limit: int | None = None,
        column: int | None = None,
        encoding: str | None = None,
        raw: bool | None = None,
        project: str | None = None,
    ) -> Any:
        """Read a file from line `offset`, one `symbol` of it, or an image.

        symbol: Just this definition: `Parser.parse`.

        offset: First line, from 1.

        limit: Lines: 500, at most 2000.

        raw: A notebook's JSON.
        """
        return await self._call(
            "fs_read",
            path=path,
            symbol=symbol,
            offset=offset,
            limit=limit,
            column=column,
            encoding=encoding,
            raw=raw,
            project=project,
        )

    async def fs_write(
        self,
        path: str,
        content: str,
        *,
        append: bool | None = None,
        expected_version: str | None = None,
        encoding: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Create or replace a file. Refused if it would lose changes that you have not read."""
        return await self._call(
            "fs_write",
            path=path,
            content=content,
            append=append,
            expectedVersion=expected_version,
            encoding=encoding,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def fs_edit(
        self,
        path: str,
        edits: list[FsEditEditsItem],
        *,
        dry_run: bool | None = None,
        expected_version: str | None = None,
        encoding: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Replace exact text in a file, all edits or none. Each oldText must match once, unless `all`."""
        return await self._call(
            "fs_edit",
            path=path,
            edits=edits,
            dryRun=dry_run,
            expectedVersion=expected_version,
            encoding=encoding,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def fs_replace(
        self,
        pattern: str,
        replacement: str,
        *,
        literal: bool | None = None,
        word: bool | None = None,
        ignore_case: bool | None = None,
        multiline: bool | None = None,
        file_glob: str | None = None,
        path: str | None = None,
        dry_run: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Replace a regex in all files at once, as for a rename. $1 is a group.

        pattern: A regex, unless `literal`.
        """
        return await self._call(
            "fs_replace",
            pattern=pattern,
            replacement=replacement,
            literal=literal,
            word=word,
            ignoreCase=ignore_case,
            multiline=multiline,
            fileGlob=file_glob,
            path=path,
            dryRun=dry_run,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def fs_info(self, path: str, *, project: str | None = None) -> Any:
        """A path's type, size, time, mode and version."""
        return await self._call("fs_info", path=path, project=project)

    async def fs_mkdir(self, path: str, *, project: str | None = None, confirmation_token: str | None = None) -> Any:
        """Create a folder and its parents."""
        return await self._call("fs_mkdir", path=path, project=project, confirmationToken=confirmation_token)

    async def fs_move(
        self,
        from_: str,
        to: str,
        *,
        overwrite: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Move or rename a file or folder."""
        return await self._call(
            "fs_move",
            **{"from": from_},
            to=to,
            overwrite=overwrite,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def fs_delete(
        self,
        path: str,
        *,
        recursive: bool | None = None,
        permanent: bool | None = None,
        expected_version: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Delete a file or folder. fs_undo restores it, unless `permanent`."""
        return await self._call(
            "fs_delete",
            path=path,
            recursive=recursive,
            permanent=permanent,
            expectedVersion=expected_version,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def fs_undo(
        self,
        *,
        change_id: str | None = None,
        path: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Take back a change, or your last one to a path, keeping later edits. With neither, lists them."""
        return await self._call(
            "fs_undo", changeId=change_id, path=path, project=project, confirmationToken=confirmation_token
        )

    async def workspace_lease(
        self,
        *,
        paths: list[str] | None = None,
        ttl: float | None = None,
        reason: str | None = None,
        release: bool | None = None,
        project: str | None = None,
    ) -> Any:
        """Reserve paths or globs against other agents' changes. `release` with no paths ends all yours.

        ttl: Seconds: 900.
        """
        return await self._call(
            "workspace_lease", paths=paths, ttl=ttl, reason=reason, release=release, project=project
        )

    async def workspace_changes(
        self, *, since: str | None = None, wait: float | None = None, project: str | None = None
    ) -> Any:
        """Who changed which files since a cursor, with agents and leases; may `wait` seconds.

        wait: Seconds to wait for a change, a message or a lease's end.
        """
        return await self._call("workspace_changes", since=since, wait=wait, project=project)

    async def workspace_message(self, text: str, *, to: str | None = None, project: str | None = None) -> Any:
        """Message an agent, or all without `to`."""
        return await self._call("workspace_message", to=to, text=text, project=project)

    async def fs_search(
        self,
        pattern: str,
        *,
        file_glob: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        path: str | None = None,
        literal: bool | None = None,
        ignore_case: bool | None = None,
        multiline: bool | None = None,
        context: int | None = None,
        output: Literal["matches", "files", "count"] | None = None,
        include_ignored: bool | None = None,
        project: str | None = None,
    ) -> Any:
        """Search file contents, like ripgrep.

        pattern: A regex, unless `literal`.

        limit: 50, at most 500.
        """
        return await self._call(
            "fs_search",
            pattern=pattern,
            fileGlob=file_glob,
            limit=limit,
            offset=offset,
            path=path,
            literal=literal,
            ignoreCase=ignore_case,
            multiline=multiline,
            context=context,
            output=output,
            includeIgnored=include_ignored,
            project=project,
        )

    async def fs_find(
        self,
        pattern: str,
        *,
        path: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        include_ignored: bool | None = None,
        project: str | None = None,
    ) -> Any:
        """Find files by a glob or part of a path.

        pattern: A glob, or part of the path in any case.
        """
        return await self._call(
            "fs_find",
            pattern=pattern,
            path=path,
            limit=limit,
            offset=offset,
            includeIgnored=include_ignored,
            project=project,
        )

    async def fs_list(
        self,
        *,
        path: str | None = None,
        offset: int | None = None,
        include_ignored: bool | None = None,
        project: str | None = None,
    ) -> Any:
        """List a folder."""
        return await self._call("fs_list", path=path, offset=offset, includeIgnored=include_ignored, project=project)

    async def fs_tree(
        self,
        *,
        path: str | None = None,
        depth: int | None = None,
        include_ignored: bool | None = None,
        project: str | None = None,
    ) -> Any:
        """Show a folder's structure as indented text.

        depth: Default 3.
        """
        return await self._call("fs_tree", path=path, depth=depth, includeIgnored=include_ignored, project=project)

    async def code_outline(
        self, path: str, *, depth: int | None = None, offset: int | None = None, project: str | None = None
    ) -> Any:
        """List the definitions in a file or folder.

        depth: Nesting: 2 for a file, 1 for a folder.
        """
        return await self._call("code_outline", path=path, depth=depth, offset=offset, project=project)

    async def code_find(
        self,
        name: str,
        *,
        references: bool | None = None,
        path: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        project: str | None = None,
    ) -> Any:
        """Find the definitions of `parse` or `Parser.parse`, or its `references`. By syntax, not types."""
        return await self._call(
            "code_find", name=name, references=references, path=path, limit=limit, offset=offset, project=project
        )

    async def shell_run(
        self,
        command: str,
        *,
        args: list[str] | None = None,
        wait: float | None = None,
        mine: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Run a command that project_info names. `mine` leaves out others' uncommitted lines; `wait` is seconds.

        wait: Seconds until it returns a running job.

        mine: Without other agents' uncommitted lines.
        """
        return await self._call(
            "shell_run",
            command=command,
            args=args,
            wait=wait,
            mine=mine,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def shell_raw(
        self,
        command: str,
        *,
        timeout: int | None = None,
        wait: float | None = None,
        mine: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Run an sh command in the project root.

        timeout: Seconds; default 120.

        wait: Seconds until it returns a running job.

        mine: Without other agents' uncommitted lines.
        """
        return await self._call(
            "shell_raw",
            command=command,
            timeout=timeout,
            wait=wait,
            mine=mine,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def shell_bg_start(
        self,
        command: str,
        *,
        args: list[str] | None = None,
        timeout: int | None = None,
        mine: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Start a command in the background.

        command: A name, or a line where shell_raw exists.

        timeout: Seconds; default 1800.

        mine: Without other agents' uncommitted lines.
        """
        return await self._call(
            "shell_bg_start",
            command=command,
            args=args,
            timeout=timeout,
            mine=mine,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def shell_bg_status(self, job_id: str, *, wait: float | None = None, project: str | None = None) -> Any:
        """A job's state and output.

        wait: Seconds to wait for its end.
        """
        return await self._call("shell_bg_status", jobId=job_id, wait=wait, project=project)

    async def shell_bg_log(
        self,
        job_id: str,
        *,
        tail: int | None = None,
        offset: int | None = None,
        pattern: str | None = None,
        project: str | None = None,
    ) -> Any:
        """Read lines of a job's output.

        tail: Only the last N lines.

        offset: Lines to skip.

        pattern: Regex filter.
        """
        return await self._call(
            "shell_bg_log", jobId=job_id, tail=tail, offset=offset, pattern=pattern, project=project
        )

    async def shell_bg_stop(self, job_id: str, *, project: str | None = None) -> Any:
        """Stop a job and its child processes."""
        return await self._call("shell_bg_stop", jobId=job_id, project=project)

    async def shell_bg_list(self, *, project: str | None = None) -> Any:
        """List running and recent jobs."""
        return await self._call("shell_bg_list", project=project)

    async def git_show(
        self,
        ref: str,
        *,
        path: str | None = None,
        offset: int | None = None,
        limit: int | None = None,
        column: int | None = None,
        encoding: str | None = None,
        project: str | None = None,
    ) -> Any:
        """Show a commit, or with `path` a file as it was then."""
        return await self._call(
            "git_show",
            ref=ref,
            path=path,
            offset=offset,
            limit=limit,
            column=column,
            encoding=encoding,
            project=project,
        )

    async def git_blame(
        self, path: str, *, offset: int | None = None, limit: int | None = None, project: str | None = None
    ) -> Any:
        """Show the commit that last changed each line of a file.

        offset: First line, from 1.
        """
        return await self._call("git_blame", path=path, offset=offset, limit=limit, project=project)

    async def git_commit(
        self,
        message: str,
        *,
        paths: list[str] | None = None,
        adopt: list[str] | None = None,
        verify: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Commit only your own lines, also from shared files. `verify` names a command that must pass.

        paths: Only these, with a person's lines too.

        adopt: Owners or paths whose lines go in too.

        verify: A named command that must pass on the commit.
        """
        return await self._call(
            "git_commit",
            message=message,
            paths=paths,
            adopt=adopt,
            verify=verify,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def git_merge(
        self,
        *,
        from_: str | None = None,
        verify: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Land your worktree's commits on the main checkout's branch, or merge `from` into yours.

        from_: Instead, bring this ref into your branch.

        verify: A named command that must pass on the result.
        """
        return await self._call(
            "git_merge", **{"from": from_}, verify=verify, project=project, confirmationToken=confirmation_token
        )

    async def git_worktree(
        self,
        *,
        branch: str | None = None,
        from_: str | None = None,
        move: bool | None = None,
        remove: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Work in `branch`'s own worktree from now on, made ready to run if new. With no branch, lists them.

        move: Take your uncommitted lines along.
        """
        return await self._call(
            "git_worktree",
            branch=branch,
            **{"from": from_},
            move=move,
            remove=remove,
            project=project,
            confirmationToken=confirmation_token,
        )

    async def db_query(
        self,
        sql: str,
        *,
        params: list[Any] | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Any:
        """Run one SQL statement. Values come back as text.

        params: Values for $1, $2…
        """
        return await self._call(
            "db_query", sql=sql, params=params, project=project, confirmationToken=confirmation_token
        )

    async def db_schema(
        self,
        *,
        schemas: list[str] | None = None,
        table: str | None = None,
        offset: int | None = None,
        project: str | None = None,
    ) -> Any:
        """Describe the database's tables and views: columns, keys and indexes.

        offset: Tables to skip.
        """
        return await self._call("db_schema", schemas=schemas, table=table, offset=offset, project=project)

    async def project_create(self, name: str, *, description: str | None = None, project: str | None = None) -> Any:
        """Create a separate memory project."""
        return await self._call("project-create", name=name, description=description, project=project)

    async def project_list(
        self, *, page: int | None = None, limit: int | None = None, project: str | None = None
    ) -> Any:
        """List memory projects."""
        return await self._call("project-list", page=page, limit=limit, project=project)

    async def project_get(
        self,
        *,
        id: str | None = None,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        entry_limit: int | None = None,
        task_limit: int | None = None,
        project: str | None = None,
    ) -> Any:
        """Get a memory project with its entries and tasks."""
        return await self._call(
            "project-get",
            id=id,
            view=view,
            format=format,
            entry_limit=entry_limit,
            task_limit=task_limit,
            project=project,
        )

    async def entry_create(
        self,
        section: Literal["plan", "design", "tasks", "general"],
        title: str,
        *,
        project_id: str | None = None,
        content: str | None = None,
        status: Literal["draft", "review", "done"] | None = None,
        parent_id: str | None = None,
        project: str | None = None,
    ) -> Any:
        """Save a plan or note to lasting memory.

        project_id: Without it, memory tools use this repository's.
        """
        return await self._call(
            "entry-create",
            project_id=project_id,
            section=section,
            title=title,
            content=content,
            status=status,
            parent_id=parent_id,
            project=project,
        )

    async def entry_update(
        self,
        id: str,
        *,
        title: str | None = None,
        content: str | None = None,
        status: Literal["draft", "review", "done"] | None = None,
        section: Literal["plan", "design", "tasks", "general"] | None = None,
        parent_id: str | None = None,
        project: str | None = None,
    ) -> Any:
        """Change a memory entry. An empty parent_id clears it."""
        return await self._call(
            "entry-update",
            id=id,
            title=title,
            content=content,
            status=status,
            section=section,
            parent_id=parent_id,
            project=project,
        )

    async def entry_delete(self, id: str, *, project: str | None = None) -> Any:
        """Delete a memory entry."""
        return await self._call("entry-delete", id=id, project=project)

    async def entry_get(
        self,
        *,
        project_id: str | None = None,
        section: Literal["plan", "design", "tasks", "general"] | None = None,
        page: int | None = None,
        limit: int | None = None,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> Any:
        """List memory entries. The compact view and toon-d cost fewest tokens."""
        return await self._call(
            "entry-get",
            project_id=project_id,
            section=section,
            page=page,
            limit=limit,
            view=view,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )

    async def entry_search(
        self,
        query: str,
        *,
        project_id: str | None = None,
        page: int | None = None,
        limit: int | None = None,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> Any:
        """Search memory by words or a question."""
        return await self._call(
            "entry-search",
            project_id=project_id,
            query=query,
            page=page,
            limit=limit,
            view=view,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )

    async def entry_search_global(
        self,
        query: str,
        *,
        page: int | None = None,
        limit: int | None = None,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> Any:
        """Search all memory projects."""
        return await self._call(
            "entry-search-global",
            query=query,
            page=page,
            limit=limit,
            view=view,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )

    async def entry_batch_get(
        self,
        entry_ids: list[str],
        *,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> Any:
        """Get the summaries of several entries."""
        return await self._call(
            "entry-batch-get",
            entry_ids=entry_ids,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )

    async def entry_get_summary(
        self,
        entry_id: str,
        *,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        project: str | None = None,
    ) -> Any:
        """Get the summary of an entry."""
        return await self._call("entry-get-summary", entry_id=entry_id, format=format, project=project)

    async def entry_get_context(
        self,
        entry_id: str,
        *,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        offset: int | None = None,
        project: str | None = None,
    ) -> Any:
        """Get an entry with its decisions and relationships.

        offset: Characters of content to skip.
        """
        return await self._call(
            "entry-get-context",
            entry_id=entry_id,
            view=view,
            format=format,
            max_items=max_items,
            max_chars=max_chars,
            offset=offset,
            project=project,
        )

    async def entry_add_decision(
        self,
        entry_id: str,
        decision: str,
        rationale: str,
        *,
        alternatives_considered: str | None = None,
        project: str | None = None,
    ) -> Any:
        """Record a decision on an entry."""
        return await self._call(
            "entry-add-decision",
            entry_id=entry_id,
            decision=decision,
            rationale=rationale,
            alternatives_considered=alternatives_considered,
            project=project,
        )

    async def entry_add_relationship(
        self,
        source_entry_id: str,
        target_entry_id: str,
        relationship_type: Literal["depends_on", "implements", "related_to", "supersedes"],
        *,
        project: str | None = None,
    ) -> Any:
        """Link two entries."""
        return await self._call(
            "entry-add-relationship",
            source_entry_id=source_entry_id,
            target_entry_id=target_entry_id,
            relationship_type=relationship_type,
            project=project,
        )

    async def task_create(
        self,
        title: str,
        *,
        project_id: str | None = None,
        description: str | None = None,
        priority: Literal["low", "medium", "high", "critical"] | None = None,
        sdd_entry_id: str | None = None,
        blocked_by: list[str] | None = None,
        project: str | None = None,
    ) -> Any:
        """Add a task. It waits for the blocked_by ids."""
        return await self._call(
            "task-create",
            project_id=project_id,
            title=title,
            description=description,
            priority=priority,
            sdd_entry_id=sdd_entry_id,
            blocked_by=blocked_by,
            project=project,
        )

    async def task_list(
        self,
        *,
        project_id: str | None = None,
        sdd_entry_id: str | None = None,
        open: bool | None = None,
        page: int | None = None,
        limit: int | None = None,
        project: str | None = None,
    ) -> Any:
        """List tasks and who holds them; with `open`, only unfinished ones."""
        return await self._call(
            "task-list",
            project_id=project_id,
            sdd_entry_id=sdd_entry_id,
            open=open,
            page=page,
            limit=limit,
            project=project,
        )

    async def task_update(
        self,
        id: str,
        status: Literal["pending", "in_progress", "completed", "cancelled"] | None = None,
        *,
        note: str | None = None,
        title: str | None = None,
        description: str | None = None,
        priority: Literal["low", "medium", "high", "critical"] | None = None,
        blocked_by: list[str] | None = None,
        project: str | None = None,
    ) -> Any:
        """Change a task or add a note. blocked_by replaces."""
        return await self._call(
            "task-update",
            id=id,
            status=status,
            note=note,
            title=title,
            description=description,
            priority=priority,
            blocked_by=blocked_by,
            project=project,
        )

    async def task_claim(
        self,
        *,
        task_id: str | None = None,
        project_id: str | None = None,
        ttl: int | None = None,
        agent: str | None = None,
        project: str | None = None,
    ) -> Any:
        """Take the next free task, or task_id, for ttl seconds (900); again to renew."""
        return await self._call(
            "task-claim", task_id=task_id, project_id=project_id, ttl=ttl, agent=agent, project=project
        )

    async def memory_facts_get(
        self,
        *,
        project_id: str | None = None,
        entry_id: str | None = None,
        kind: str | None = None,
        page: int | None = None,
        limit: int | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> Any:
        """List facts about entries, of kind section, status, decision or relationship."""
        return await self._call(
            "memory-facts-get",
            project_id=project_id,
            entry_id=entry_id,
            kind=kind,
            page=page,
            limit=limit,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )

    async def audit_get(
        self,
        *,
        project_id: str | None = None,
        entity_type: Literal["entry", "task"] | None = None,
        entity_id: str | None = None,
        page: int | None = None,
        limit: int | None = None,
        project: str | None = None,
    ) -> Any:
        """List changes to entries and tasks, newest first."""
        return await self._call(
            "audit-get",
            project_id=project_id,
            entity_type=entity_type,
            entity_id=entity_id,
            page=page,
            limit=limit,
            project=project,
        )


class TypedCatalogMethods(CatalogMethods):
    async def fs_read(
        self,
        path: str,
        *,
        symbol: str | None = None,
        offset: int | None = None,
        limit: int | None = None,
        column: int | None = None,
        encoding: str | None = None,
        raw: bool | None = None,
        project: str | None = None,
    ) -> Page | Image:
        reply = await self._call(
            "fs_read",
            path=path,
            symbol=symbol,
            offset=offset,
            limit=limit,
            column=column,
            encoding=encoding,
            raw=raw,
            project=project,
        )
        return parse(Page | Image, reply)

    async def fs_write(
        self,
        path: str,
        content: str,
        *,
        append: bool | None = None,
        expected_version: str | None = None,
        encoding: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Written:
        reply = await self._call(
            "fs_write",
            path=path,
            content=content,
            append=append,
            expectedVersion=expected_version,
            encoding=encoding,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(Written, reply)

    async def fs_edit(
        self,
        path: str,
        edits: list[FsEditEditsItem],
        *,
        dry_run: bool | None = None,
        expected_version: str | None = None,
        encoding: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Edited:
        reply = await self._call(
            "fs_edit",
            path=path,
            edits=edits,
            dryRun=dry_run,
            expectedVersion=expected_version,
            encoding=encoding,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(Edited, reply)

    async def fs_replace(
        self,
        pattern: str,
        replacement: str,
        *,
        literal: bool | None = None,
        word: bool | None = None,
        ignore_case: bool | None = None,
        multiline: bool | None = None,
        file_glob: str | None = None,
        path: str | None = None,
        dry_run: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Replaced:
        reply = await self._call(
            "fs_replace",
            pattern=pattern,
            replacement=replacement,
            literal=literal,
            word=word,
            ignoreCase=ignore_case,
            multiline=multiline,
            fileGlob=file_glob,
            path=path,
            dryRun=dry_run,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(Replaced, reply)

    async def fs_info(self, path: str, *, project: str | None = None) -> Description:
        reply = await self._call("fs_info", path=path, project=project)
        return parse(Description, reply)

    async def fs_mkdir(
        self, path: str, *, project: str | None = None, confirmation_token: str | None = None
    ) -> ChangedPath:
        reply = await self._call("fs_mkdir", path=path, project=project, confirmationToken=confirmation_token)
        return parse(ChangedPath, reply)

    async def fs_move(
        self,
        from_: str,
        to: str,
        *,
        overwrite: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Moved:
        reply = await self._call(
            "fs_move",
            **{"from": from_},
            to=to,
            overwrite=overwrite,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(Moved, reply)

    async def fs_delete(
        self,
        path: str,
        *,
        recursive: bool | None = None,
        permanent: bool | None = None,
        expected_version: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> ChangedPath:
        reply = await self._call(
            "fs_delete",
            path=path,
            recursive=recursive,
            permanent=permanent,
            expectedVersion=expected_version,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(ChangedPath, reply)

    async def fs_undo(
        self,
        *,
        change_id: str | None = None,
        path: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Undone:
        reply = await self._call(
            "fs_undo", changeId=change_id, path=path, project=project, confirmationToken=confirmation_token
        )
        return parse(Undone, reply)

    async def workspace_lease(
        self,
        *,
        paths: list[str] | None = None,
        ttl: float | None = None,
        reason: str | None = None,
        release: bool | None = None,
        project: str | None = None,
    ) -> Leases:
        reply = await self._call(
            "workspace_lease", paths=paths, ttl=ttl, reason=reason, release=release, project=project
        )
        return parse(Leases, reply)

    async def workspace_changes(
        self, *, since: str | None = None, wait: float | None = None, project: str | None = None
    ) -> News:
        reply = await self._call("workspace_changes", since=since, wait=wait, project=project)
        return parse(News, reply)

    async def workspace_message(self, text: str, *, to: str | None = None, project: str | None = None) -> MessageSent:
        reply = await self._call("workspace_message", to=to, text=text, project=project)
        return parse(MessageSent, reply)

    async def fs_search(
        self,
        pattern: str,
        *,
        file_glob: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        path: str | None = None,
        literal: bool | None = None,
        ignore_case: bool | None = None,
        multiline: bool | None = None,
        context: int | None = None,
        output: Literal["matches", "files", "count"] | None = None,
        include_ignored: bool | None = None,
        project: str | None = None,
    ) -> SearchResult:
        reply = await self._call(
            "fs_search",
            pattern=pattern,
            fileGlob=file_glob,
            limit=limit,
            offset=offset,
            path=path,
            literal=literal,
            ignoreCase=ignore_case,
            multiline=multiline,
            context=context,
            output=output,
            includeIgnored=include_ignored,
            project=project,
        )
        return parse(SearchResult, reply)

    async def fs_find(
        self,
        pattern: str,
        *,
        path: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        include_ignored: bool | None = None,
        project: str | None = None,
    ) -> FoundFiles:
        reply = await self._call(
            "fs_find",
            pattern=pattern,
            path=path,
            limit=limit,
            offset=offset,
            includeIgnored=include_ignored,
            project=project,
        )
        return parse(FoundFiles, reply)

    async def fs_list(
        self,
        *,
        path: str | None = None,
        offset: int | None = None,
        include_ignored: bool | None = None,
        project: str | None = None,
    ) -> list[FolderEntry]:
        reply = await self._call("fs_list", path=path, offset=offset, includeIgnored=include_ignored, project=project)
        return parse(list[FolderEntry], reply)

    async def fs_tree(
        self,
        *,
        path: str | None = None,
        depth: int | None = None,
        include_ignored: bool | None = None,
        project: str | None = None,
    ) -> Outline:
        reply = await self._call("fs_tree", path=path, depth=depth, includeIgnored=include_ignored, project=project)
        return parse(Outline, reply)

    async def code_outline(
        self, path: str, *, depth: int | None = None, offset: int | None = None, project: str | None = None
    ) -> CodeResult:
        reply = await self._call("code_outline", path=path, depth=depth, offset=offset, project=project)
        return parse(CodeResult, reply)

    async def code_find(
        self,
        name: str,
        *,
        references: bool | None = None,
        path: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
        project: str | None = None,
    ) -> CodeResult:
        reply = await self._call(
            "code_find", name=name, references=references, path=path, limit=limit, offset=offset, project=project
        )
        return parse(CodeResult, reply)

    async def shell_run(
        self,
        command: str,
        *,
        args: list[str] | None = None,
        wait: float | None = None,
        mine: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> JobReport:
        reply = await self._call(
            "shell_run",
            command=command,
            args=args,
            wait=wait,
            mine=mine,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(JobReport, reply)

    async def shell_raw(
        self,
        command: str,
        *,
        timeout: int | None = None,
        wait: float | None = None,
        mine: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> JobReport:
        reply = await self._call(
            "shell_raw",
            command=command,
            timeout=timeout,
            wait=wait,
            mine=mine,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(JobReport, reply)

    async def shell_bg_start(
        self,
        command: str,
        *,
        args: list[str] | None = None,
        timeout: int | None = None,
        mine: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> JobStarted:
        reply = await self._call(
            "shell_bg_start",
            command=command,
            args=args,
            timeout=timeout,
            mine=mine,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(JobStarted, reply)

    async def shell_bg_status(self, job_id: str, *, wait: float | None = None, project: str | None = None) -> JobReport:
        reply = await self._call("shell_bg_status", jobId=job_id, wait=wait, project=project)
        return parse(JobReport, reply)

    async def shell_bg_log(
        self,
        job_id: str,
        *,
        tail: int | None = None,
        offset: int | None = None,
        pattern: str | None = None,
        project: str | None = None,
    ) -> JobLog:
        reply = await self._call(
            "shell_bg_log", jobId=job_id, tail=tail, offset=offset, pattern=pattern, project=project
        )
        return parse(JobLog, reply)

    async def shell_bg_stop(self, job_id: str, *, project: str | None = None) -> JobStopped:
        reply = await self._call("shell_bg_stop", jobId=job_id, project=project)
        return parse(JobStopped, reply)

    async def shell_bg_list(self, *, project: str | None = None) -> list[JobSummary]:
        reply = await self._call("shell_bg_list", project=project)
        return parse(list[JobSummary], reply)

    async def git_show(
        self,
        ref: str,
        *,
        path: str | None = None,
        offset: int | None = None,
        limit: int | None = None,
        column: int | None = None,
        encoding: str | None = None,
        project: str | None = None,
    ) -> ShownCommit | Page | Image:
        reply = await self._call(
            "git_show",
            ref=ref,
            path=path,
            offset=offset,
            limit=limit,
            column=column,
            encoding=encoding,
            project=project,
        )
        return parse(ShownCommit | Page | Image, reply)

    async def git_blame(
        self, path: str, *, offset: int | None = None, limit: int | None = None, project: str | None = None
    ) -> list[BlamedLines]:
        reply = await self._call("git_blame", path=path, offset=offset, limit=limit, project=project)
        return parse(list[BlamedLines], reply)

    async def git_commit(
        self,
        message: str,
        *,
        paths: list[str] | None = None,
        adopt: list[str] | None = None,
        verify: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Committed:
        reply = await self._call(
            "git_commit",
            message=message,
            paths=paths,
            adopt=adopt,
            verify=verify,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(Committed, reply)

    async def git_merge(
        self,
        *,
        from_: str | None = None,
        verify: str | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> Merged:
        reply = await self._call(
            "git_merge", **{"from": from_}, verify=verify, project=project, confirmationToken=confirmation_token
        )
        return parse(Merged, reply)

    async def git_worktree(
        self,
        *,
        branch: str | None = None,
        from_: str | None = None,
        move: bool | None = None,
        remove: bool | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> WorktreeResult | GitWorktreeWorktreeResult:
        reply = await self._call(
            "git_worktree",
            branch=branch,
            **{"from": from_},
            move=move,
            remove=remove,
            project=project,
            confirmationToken=confirmation_token,
        )
        return parse(WorktreeResult | GitWorktreeWorktreeResult, reply)

    async def db_query(
        self,
        sql: str,
        *,
        params: list[Any] | None = None,
        project: str | None = None,
        confirmation_token: str | None = None,
    ) -> QueryResult:
        reply = await self._call(
            "db_query", sql=sql, params=params, project=project, confirmationToken=confirmation_token
        )
        return parse(QueryResult, reply)

    async def db_schema(
        self,
        *,
        schemas: list[str] | None = None,
        table: str | None = None,
        offset: int | None = None,
        project: str | None = None,
    ) -> SchemaResult:
        reply = await self._call("db_schema", schemas=schemas, table=table, offset=offset, project=project)
        return parse(SchemaResult, reply)

    async def project_create(
        self, name: str, *, description: str | None = None, project: str | None = None
    ) -> CreatedResult:
        reply = await self._call("project-create", name=name, description=description, project=project)
        return parse(CreatedResult, reply)

    async def project_list(
        self, *, page: int | None = None, limit: int | None = None, project: str | None = None
    ) -> ProjectsResult:
        reply = await self._call("project-list", page=page, limit=limit, project=project)
        return parse(ProjectsResult, reply)

    async def project_get(
        self,
        *,
        id: str | None = None,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        entry_limit: int | None = None,
        task_limit: int | None = None,
        project: str | None = None,
    ) -> ProjectContentsResult:
        reply = await self._call(
            "project-get",
            id=id,
            view=view,
            format=format,
            entry_limit=entry_limit,
            task_limit=task_limit,
            project=project,
        )
        return parse(ProjectContentsResult, reply)

    async def entry_create(
        self,
        section: Literal["plan", "design", "tasks", "general"],
        title: str,
        *,
        project_id: str | None = None,
        content: str | None = None,
        status: Literal["draft", "review", "done"] | None = None,
        parent_id: str | None = None,
        project: str | None = None,
    ) -> CreatedResult:
        reply = await self._call(
            "entry-create",
            project_id=project_id,
            section=section,
            title=title,
            content=content,
            status=status,
            parent_id=parent_id,
            project=project,
        )
        return parse(CreatedResult, reply)

    async def entry_update(
        self,
        id: str,
        *,
        title: str | None = None,
        content: str | None = None,
        status: Literal["draft", "review", "done"] | None = None,
        section: Literal["plan", "design", "tasks", "general"] | None = None,
        parent_id: str | None = None,
        project: str | None = None,
    ) -> EntryUpdatedResult:
        reply = await self._call(
            "entry-update",
            id=id,
            title=title,
            content=content,
            status=status,
            section=section,
            parent_id=parent_id,
            project=project,
        )
        return parse(EntryUpdatedResult, reply)

    async def entry_delete(self, id: str, *, project: str | None = None) -> ChangedResult:
        reply = await self._call("entry-delete", id=id, project=project)
        return parse(ChangedResult, reply)

    async def entry_get(
        self,
        *,
        project_id: str | None = None,
        section: Literal["plan", "design", "tasks", "general"] | None = None,
        page: int | None = None,
        limit: int | None = None,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> EntriesResult:
        reply = await self._call(
            "entry-get",
            project_id=project_id,
            section=section,
            page=page,
            limit=limit,
            view=view,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )
        return parse(EntriesResult, reply)

    async def entry_search(
        self,
        query: str,
        *,
        project_id: str | None = None,
        page: int | None = None,
        limit: int | None = None,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> EntryMatchesResult:
        reply = await self._call(
            "entry-search",
            project_id=project_id,
            query=query,
            page=page,
            limit=limit,
            view=view,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )
        return parse(EntryMatchesResult, reply)

    async def entry_search_global(
        self,
        query: str,
        *,
        page: int | None = None,
        limit: int | None = None,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> EntryMatchesResult:
        reply = await self._call(
            "entry-search-global",
            query=query,
            page=page,
            limit=limit,
            view=view,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )
        return parse(EntryMatchesResult, reply)

    async def entry_batch_get(
        self,
        entry_ids: list[str],
        *,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> EntriesResult:
        reply = await self._call(
            "entry-batch-get",
            entry_ids=entry_ids,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )
        return parse(EntriesResult, reply)

    async def entry_get_summary(
        self,
        entry_id: str,
        *,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        project: str | None = None,
    ) -> OneEntryResult:
        reply = await self._call("entry-get-summary", entry_id=entry_id, format=format, project=project)
        return parse(OneEntryResult, reply)

    async def entry_get_context(
        self,
        entry_id: str,
        *,
        view: Literal["full", "summary", "compact"] | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        offset: int | None = None,
        project: str | None = None,
    ) -> EntryInContextResult:
        reply = await self._call(
            "entry-get-context",
            entry_id=entry_id,
            view=view,
            format=format,
            max_items=max_items,
            max_chars=max_chars,
            offset=offset,
            project=project,
        )
        return parse(EntryInContextResult, reply)

    async def entry_add_decision(
        self,
        entry_id: str,
        decision: str,
        rationale: str,
        *,
        alternatives_considered: str | None = None,
        project: str | None = None,
    ) -> CreatedResult:
        reply = await self._call(
            "entry-add-decision",
            entry_id=entry_id,
            decision=decision,
            rationale=rationale,
            alternatives_considered=alternatives_considered,
            project=project,
        )
        return parse(CreatedResult, reply)

    async def entry_add_relationship(
        self,
        source_entry_id: str,
        target_entry_id: str,
        relationship_type: Literal["depends_on", "implements", "related_to", "supersedes"],
        *,
        project: str | None = None,
    ) -> CreatedResult:
        reply = await self._call(
            "entry-add-relationship",
            source_entry_id=source_entry_id,
            target_entry_id=target_entry_id,
            relationship_type=relationship_type,
            project=project,
        )
        return parse(CreatedResult, reply)

    async def task_create(
        self,
        title: str,
        *,
        project_id: str | None = None,
        description: str | None = None,
        priority: Literal["low", "medium", "high", "critical"] | None = None,
        sdd_entry_id: str | None = None,
        blocked_by: list[str] | None = None,
        project: str | None = None,
    ) -> CreatedResult:
        reply = await self._call(
            "task-create",
            project_id=project_id,
            title=title,
            description=description,
            priority=priority,
            sdd_entry_id=sdd_entry_id,
            blocked_by=blocked_by,
            project=project,
        )
        return parse(CreatedResult, reply)

    async def task_list(
        self,
        *,
        project_id: str | None = None,
        sdd_entry_id: str | None = None,
        open: bool | None = None,
        page: int | None = None,
        limit: int | None = None,
        project: str | None = None,
    ) -> TasksResult:
        reply = await self._call(
            "task-list",
            project_id=project_id,
            sdd_entry_id=sdd_entry_id,
            open=open,
            page=page,
            limit=limit,
            project=project,
        )
        return parse(TasksResult, reply)

    async def task_update(
        self,
        id: str,
        status: Literal["pending", "in_progress", "completed", "cancelled"] | None = None,
        *,
        note: str | None = None,
        title: str | None = None,
        description: str | None = None,
        priority: Literal["low", "medium", "high", "critical"] | None = None,
        blocked_by: list[str] | None = None,
        project: str | None = None,
    ) -> ChangedResult:
        reply = await self._call(
            "task-update",
            id=id,
            status=status,
            note=note,
            title=title,
            description=description,
            priority=priority,
            blocked_by=blocked_by,
            project=project,
        )
        return parse(ChangedResult, reply)

    async def task_claim(
        self,
        *,
        task_id: str | None = None,
        project_id: str | None = None,
        ttl: int | None = None,
        agent: str | None = None,
        project: str | None = None,
    ) -> ClaimedResult:
        reply = await self._call(
            "task-claim", task_id=task_id, project_id=project_id, ttl=ttl, agent=agent, project=project
        )
        return parse(ClaimedResult, reply)

    async def memory_facts_get(
        self,
        *,
        project_id: str | None = None,
        entry_id: str | None = None,
        kind: str | None = None,
        page: int | None = None,
        limit: int | None = None,
        format: Literal["json", "toon", "toon-r", "toon-d"] | None = None,
        cursor: str | None = None,
        max_items: int | None = None,
        max_chars: int | None = None,
        project: str | None = None,
    ) -> FactListResult:
        reply = await self._call(
            "memory-facts-get",
            project_id=project_id,
            entry_id=entry_id,
            kind=kind,
            page=page,
            limit=limit,
            format=format,
            cursor=cursor,
            max_items=max_items,
            max_chars=max_chars,
            project=project,
        )
        return parse(FactListResult, reply)

    async def audit_get(
        self,
        *,
        project_id: str | None = None,
        entity_type: Literal["entry", "task"] | None = None,
        entity_id: str | None = None,
        page: int | None = None,
        limit: int | None = None,
        project: str | None = None,
    ) -> AuditRowsResult:
        reply = await self._call(
            "audit-get",
            project_id=project_id,
            entity_type=entity_type,
            entity_id=entity_id,
            page=page,
            limit=limit,
            project=project,
        )
        return parse(AuditRowsResult, reply)
