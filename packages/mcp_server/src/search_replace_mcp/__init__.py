"""An MCP server that edits files. Its interface is the command `search-replace-mcp ROOT`."""
