// Serves one plugin module as an MCP server. Run as `node -e <this file> <module>`.
// Requests come on descriptor 3 and replies go to 4, so nothing the plugin prints or reads touches the protocol.
(() => {
  const { Socket } = require("node:net");
  const { pathToFileURL } = require("node:url");

  /**
   * @typedef {object} Tool
   * @property {string} name
   * @property {string} description
   * @property {{type: "object"}} inputSchema
   * @property {object} [annotations]
   * @property {(args: object, context: unknown) => unknown} handler
   */
  /** @typedef {{name: string, version: string, description?: string, tools: Tool[]}} Plugin */
  /** @typedef {{protocolVersion?: string, name?: string, arguments?: object, _meta?: Record<string, unknown>}} Params */

  /** @type {(holds: unknown, rule: string) => void} */
  const demand = (holds, rule) => {
    if (!holds) throw new Error(rule);
  };

  /** @type {(value: unknown) => boolean} */
  const isName = (value) => typeof value === "string" && value.trim() !== "";

  /** @type {(thrown: unknown) => string} */
  const messageOf = (thrown) => String(Object(thrown).message || thrown);

  /** @returns {Promise<Plugin>} */
  async function load() {
    const exported = await import(pathToFileURL(process.argv[1] ?? "").href);
    // The exports of a CommonJS module arrive under `default`.
    /** @type {Plugin} */
    const plugin = exported.plugin ?? exported.default?.plugin ?? exported.default?.default ?? exported.default;
    demand(plugin && typeof plugin === "object", "it must export an object as `plugin` or as its default export");
    demand(isName(plugin.name), "`name` must be a non-empty string");
    demand(isName(plugin.version), "`version` must be a non-empty string");
    demand(typeof (plugin.description ?? "") === "string", "`description` must be a string");
    demand(Array.isArray(plugin.tools) && plugin.tools.length > 0, "`tools` must be an array of one or more tools");
    plugin.tools.forEach((tool, index) => {
      const field = `tools[${index}]`;
      demand(isName(tool?.name), `\`${field}.name\` must be a non-empty string`);
      demand(typeof tool.description === "string", `\`${field}.description\` must be a string`);
      demand(tool.inputSchema?.type === "object", `\`${field}.inputSchema\` must be a JSON Schema with type "object"`);
      demand(typeof tool.handler === "function", `\`${field}.handler\` must be a function`);
    });
    return plugin;
  }

  /** @type {(plugin: Plugin, params: Params) => Promise<unknown>} */
  async function callTool(plugin, params) {
    const tool = plugin.tools.find(({ name }) => name === params.name);
    if (!tool) throw new Error(`The plugin no longer has a tool ${params.name}.`);
    const result = await tool.handler(params.arguments ?? {}, params._meta?.["better-mcp/context"]);
    const { content, structuredContent, isError } = Object(result);
    demand(Array.isArray(content), 'The handler must return {content: [{type: "text", text}], isError?}.');
    return { content, structuredContent, isError: Boolean(isError) };
  }

  /** @type {Promise<Plugin> | undefined} */
  let loading;

  /** @type {(method: string, params: Params) => Promise<unknown>} */
  async function answer(method, params) {
    loading ??= load();
    const plugin = await loading;
    const { name, version, description, tools } = plugin;
    switch (method) {
      case "initialize":
        return {
          protocolVersion: params.protocolVersion,
          capabilities: { tools: {} },
          serverInfo: { name, version, description },
        };
      case "tools/list":
        return {
          tools: tools.map((tool) => ({
            name: tool.name,
            description: `[${name} v${version}] ${tool.description}`,
            inputSchema: tool.inputSchema,
            annotations: tool.annotations,
          })),
        };
      case "tools/call":
        return callTool(plugin, params);
      default:
        throw new Error(`Unknown method ${method}`);
    }
  }

  /**
   * Half a surrogate pair, as slicing a string leaves, is not text that a strict JSON reader accepts.
   * @type {(message: object) => string}
   */
  const encode = (message) =>
    JSON.stringify(message).replace(/\\(?:\\|ud[89a-f]..)/g, (found) => (found.length > 2 ? "\ufffd" : found));

  const replies = new Socket({ fd: 4, readable: false, writable: true });

  /** @type {(line: string) => Promise<void>} */
  async function serve(line) {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined || method === undefined) return;
    let reply;
    try {
      reply = encode({
        jsonrpc: "2.0",
        id,
        result: await answer(method, params ?? {}),
      });
    } catch (thrown) {
      reply = encode({
        jsonrpc: "2.0",
        id,
        error: { code: -32603, message: messageOf(thrown) },
      });
    }
    replies.write(`${reply}\n`);
  }

  // `node:readline` would also end a line at U+2028 and U+2029, which JSON strings may hold.
  let unfinished = "";
  new Socket({ fd: 3, readable: true, writable: false })
    .setEncoding("utf8")
    .on("end", () => process.exit())
    .on("data", (chunk) => {
      const lines = String(chunk).split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      lines.forEach(serve);
    });
})();
