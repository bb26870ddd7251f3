id: mcp-connection-failed
title: An agent could not connect to an MCP server
severity: low
description: >-
  The session goes on without that server's tools. The cause is usually on one laptop; when many fail at once,
  mcp-server-failing says so.
runbook: Start the server by hand on that machine. ENOENT means that its command is not installed there.
match:
  mcp_failure: {exists: true}
group_by: [mcp_server]
dedupe: 24h
message: ${agent} could not connect to the MCP server ${mcp_server} for ${user} (${mcp_failure})
tests:
  - name: a server's command is missing, in session after session
    events:
      - &connect {event: claude_code.mcp_server_connection, user: ana@example.com, server_name: jira, status: failed,
                  error_code: ENOENT, repeat: 3, every: 2h}
    alerts: 1
    count: 3
    message: claude_code could not connect to the MCP server jira for ana@example.com (ENOENT)
  - name: without tool details, the server has no name
    events:
      - {event: claude_code.mcp_server_connection, status: failed}
    alerts: 1
  - name: a server connects, and disconnects when the session ends
    events:
      - {event: claude_code.mcp_server_connection, server_name: jira, status: connected}
      - {event: claude_code.mcp_server_connection, server_name: jira, status: disconnected, at: 1h}
    alerts: 0
