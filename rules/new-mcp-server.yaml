id: new-mcp-server
title: An MCP server was used for the first time
severity: low
description: >-
  A server sees what agents send it, and its answers steer them. Those that turn up in the first seven days are taken
  as known.
runbook: Ask the person where the server comes from and what it can reach. Approve it, or have it removed.
match:
  mcp_server: {exists: true}
first_seen: {learn: 7d}
group_by: [mcp_server]
message: ${user} is the first to use the MCP server ${mcp_server}, from ${agent}
tests:
  - name: a server turns up in the second week
    events:
      - &call {event: cursor.grok_bot.mcp_tool_call, user: ana@example.com, mcp_server: github}
      - {<<: *call, mcp_server: pastebin, at: 8d, repeat: 2, every: 2h}
    alerts: 1
    message: ana@example.com is the first to use the MCP server pastebin, from cursor
  - name: a server from the first week is used by another agent
    events:
      - *call
      - {<<: *call, mcp_server: jira, at: 6d}
      - {event: codex.tool_result, mcp_server: jira, at: 8d}
    alerts: 0
