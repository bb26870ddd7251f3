id: mcp-auth-error
title: MCP server refused its credentials
severity: high
description: The run carries on without that server, so nobody notices unless they are told.
runbook: Sign in to the server again, or replace its token, in the agent's MCP settings. Then rerun what needed it.
match:
  event: cursor.cloud_agent.mcp_auth_error
group_by: [mcp_server]
dedupe: 24h
message: The MCP server ${mcp_server} refused a cloud agent's credentials
tests:
  - name: each server gets its own alert
    events:
      - {event: cursor.cloud_agent.mcp_auth_error, mcp_server: github, repeat: 3, every: 1m}
      - {event: cursor.cloud_agent.mcp_auth_error, mcp_server: linear, at: 5m}
    alerts: 2
    count: 3
    group: {mcp_server: github}
  - name: a tool call that fails is no matter of credentials
    events:
      - {event: cursor.grok_bot.mcp_tool_call, mcp_server: github, cursor.tool.status: failure}
    alerts: 0
