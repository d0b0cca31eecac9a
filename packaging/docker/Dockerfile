# From the repository's root: docker build -f packaging/docker/Dockerfile -t better-mcp .

FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo install --locked --path . --root /installed

FROM debian:bookworm-slim
# A mounted project seldom belongs to the image's user, and git would refuse it.
# /state is open to all so that `--user` can name the project's owner; the server keeps its own folder there private.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home mcp \
    && install -d -o mcp -g mcp /project \
    && install -d -m 1777 /state \
    && git config --system --add safe.directory /project
COPY --from=build /installed/bin/ /usr/local/bin/

ENV BETTER_MCP_HOME=/state/better-mcp BETTER_MCP_HOST=0.0.0.0 PORT=3100
USER 1000:1000
WORKDIR /project
VOLUME /state
EXPOSE 3100
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
    CMD ["sh", "-c", "curl --fail --silent --noproxy '*' http://127.0.0.1:$PORT/health"]
# tini reaps the orphans of the commands that agents run.
ENTRYPOINT ["tini", "--", "better-mcp"]
CMD ["run", "--workspace", "--http"]
