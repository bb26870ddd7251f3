id: mcp-server-failing
title: An MCP server keeps failing
severity: medium
description: Agents work round a broken server without saying so, and give answers that lack its data.
runbook: Call one of the server's tools by hand, and check its status and its credentials.
match:
  - {event: cursor.grok_bot.mcp_tool_call, mcp_server: {exists: true}, cursor.tool.status: failure}
  - {event: [claude_code.tool_result, codex.tool_result, gemini_cli.tool_call], mcp_server: {exists: true}, success: false}
  - {mcp_failure: {exists: true}, mcp_server: {exists: true}}
except:
  denied_by: {exists: true}
threshold: {at_least: 10, within: 10m}
group_by: [mcp_server]
dedupe: 4h
message: ${total} calls to the MCP server ${mcp_server} failed within 10 minutes
tests:
  - name: ten failures in five minutes
    events:
      - &call {event: cursor.grok_bot.mcp_tool_call, mcp_server: jira, cursor.tool.status: failure, repeat: 10, every: 30s}
    alerts: 1
    message: 10 calls to the MCP server jira failed within 10 minutes
  - name: the failures of Codex and Gemini CLI add up
    events:
      - &codex {event: codex.tool_result, mcp_server: jira, success: "false", repeat: 5, every: 30s}
      - &gemini {event: gemini_cli.tool_call, mcp_server_name: jira, success: false, repeat: 5, every: 30s}
    alerts: 1
  - name: Claude Code cannot connect, in ten sessions
    events:
      - {event: claude_code.mcp_server_connection, server_name: jira, status: failed, repeat: 10, every: 30s}
    alerts: 1
  - name: failures far apart, on different servers, or of calls that never reached one
    events:
      - {<<: *call, every: 5m}
      - {<<: *call, mcp_server: "server-${n}"}
      - {<<: *codex, mcp_server: "", repeat: 10}
      - {<<: *gemini, decision: reject, repeat: 10}
    alerts: 0
