// A plugin module. Copy it into your project's plugin folder; Node runs it as it is.

interface ToolResult {
  content: { type: "text"; text: string }[];
  isError?: boolean;
}

const reply = (text: string): ToolResult => ({
  content: [{ type: "text", text }],
});

export const plugin = {
  name: "example-echo",
  version: "1.0.0",
  description: "An example plugin that echoes and greets",
  tools: [
    {
      name: "echo",
      description: "Return the message unchanged.",
      inputSchema: {
        type: "object",
        properties: { message: { type: "string" } },
        required: ["message"],
      },
      annotations: { readOnlyHint: true },
      handler: ({ message }: { message?: unknown }) => reply(String(message ?? "")),
    },
    {
      name: "greet",
      description: "Greet someone by name.",
      inputSchema: {
        type: "object",
        properties: { name: { type: "string" } },
        required: ["name"],
      },
      annotations: { readOnlyHint: true },
      handler: ({ name }: { name?: unknown }) => reply(`Hello, ${typeof name === "string" ? name : "World"}!`),
    },
  ],
};
