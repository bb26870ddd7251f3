id: tokens-over-budget
title: A person's agents are over the daily budget of tokens
severity: medium
description: This stands in for a budget in money, for the agents that report no cost.
runbook: Ask the person what is running. To set your own budget, override this rule's `threshold`.
match:
  agent: {not: [cursor, claude_code]}
  tokens: {gt: 0}
  user: {exists: true}
threshold: {sum: tokens, at_least: 150000000, within: 24h}
group_by: [user]
message: ${user} has used ${total} tokens within 24 hours
tests:
  - name: Codex and Gemini CLI add up
    events:
      - {event: codex.sse_event, user: ana@example.com, event.kind: response.completed, input_token_count: "59000000",
         output_token_count: "1000000"}
      - {event: gemini_cli.api_response, user: ana@example.com, input_token_count: 90000000, at: 6h}
    alerts: 1
    message: ana@example.com has used 150000000 tokens within 24 hours
  - name: an agent that reports its cost, and tokens that belong to nobody
    events:
      - {event: cursor.api.request, user: ana@example.com, cursor.api.request.input_tokens: 200000000}
      - {event: gemini_cli.api_response, input_token_count: 200000000}
    alerts: 0
